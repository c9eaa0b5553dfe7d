import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Properties;
import org.quartz.Scheduler;
import org.quartz.SchedulerException;
import org.quartz.impl.StdSchedulerFactory;

/** Quartz on a database. Its PostgreSQL schema and delegate suit H2 and SQLite too. */
record QuartzStore(String driver, String url) {
  static QuartzStore onServer(String url) {
    String options = "&options=-c%20synchronous_commit=off&password=" + System.getenv("PGPASSWORD");
    return new QuartzStore("org.postgresql.Driver", url + options);
  }

  static QuartzStore in(String folder, String database) {
    if (database.equals("h2")) {
      return new QuartzStore("org.h2.Driver", "jdbc:h2:" + folder + "/quartz;QUERY_CACHE_SIZE=64");
    }
    String options = "?journal_mode=WAL&synchronous=NORMAL&busy_timeout=30000";
    return new QuartzStore("org.sqlite.JDBC", "jdbc:sqlite:" + folder + "/quartz.db" + options);
  }

  /** Only the index of due triggers is kept: the others slow each write and mislead H2's planner. */
  private static boolean isNeeded(String sql) {
    return sql.strip().matches("(?is)CREATE (TABLE|INDEX IDX_QRTZ_T_NFT_ST)\\s.*");
  }

  void createTables() throws IOException, SQLException {
    try (InputStream file = Scheduler.class.getResourceAsStream("impl/jdbcjobstore/tables_postgres.sql");
        Connection connection = DriverManager.getConnection(url, "", "");
        Statement statement = connection.createStatement()) {
      String script = new String(file.readAllBytes(), StandardCharsets.UTF_8).replaceAll("--.*", "");
      for (String sql : script.split(";")) {
        if (isNeeded(sql)) statement.execute(sql);
      }
    }
  }

  Scheduler scheduler(int workers, String node) throws SchedulerException {
    String[][] settings = {
      {"threadPool.threadCount", Integer.toString(workers)},
      {"scheduler.batchTriggerAcquisitionMaxCount", Integer.toString(workers)},
      {"scheduler.instanceId", node},
      {"jobStore.isClustered", Boolean.toString(url.startsWith("jdbc:postgresql:"))},
      {"jobStore.class", "org.quartz.impl.jdbcjobstore.JobStoreTX"},
      {"jobStore.driverDelegateClass", "org.quartz.impl.jdbcjobstore.PostgreSQLDelegate"},
      {"jobStore.acquireTriggersWithinLock", "true"},
      {"jobStore.dataSource", "store"},
      {"dataSource.store.provider", "hikaricp"},
      {"dataSource.store.driver", driver},
      {"dataSource.store.URL", url},
      {"dataSource.store.maxConnections", "4"},
    };
    Properties properties = new Properties();
    for (String[] setting : settings) properties.setProperty("org.quartz." + setting[0], setting[1]);
    return new StdSchedulerFactory(properties).getScheduler();
  }
}
