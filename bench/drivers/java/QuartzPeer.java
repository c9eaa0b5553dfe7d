import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.net.URL;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Date;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.quartz.CronScheduleBuilder;
import org.quartz.Job;
import org.quartz.JobBuilder;
import org.quartz.JobExecutionContext;
import org.quartz.JobExecutionException;
import org.quartz.Scheduler;
import org.quartz.SchedulerException;
import org.quartz.SimpleScheduleBuilder;
import org.quartz.Trigger;
import org.quartz.TriggerBuilder;

/**
 * The daemon workloads on Quartz.
 * Usage: QuartzPeer h2|sqlite WORKERS heartbeats|shells|lateness|fill|serve FOLDER SECONDS_OR_TASKS
 *        QuartzPeer h2|sqlite WORKERS calls FOLDER URL
 *        QuartzPeer postgresql WORKERS fill-overdue JDBC_URL
 *        QuartzPeer postgresql WORKERS node JDBC_URL NAME
 */
public final class QuartzPeer {
  private static final int TASKS = 1000;
  private static final long WARM_UP_MS = 20_000;
  private static final LongAdder successes = new LongAdder();
  private static final Queue<Long> latenessMicros = new ConcurrentLinkedQueue<>();
  private static URL server;

  public static final class Heartbeat implements Job {
    public void execute(JobExecutionContext context) {
      successes.increment();
    }
  }

  /** A cluster's nodes are counted from outside, over one window; a line for each fire would slow them. */
  public static final class TalliedHeartbeat implements Job {
    private static final AtomicLong fires = new AtomicLong();

    public void execute(JobExecutionContext context) {
      if (fires.incrementAndGet() % 10 == 0) System.out.println("ten fires");
    }
  }

  public static final class Shell implements Job {
    public void execute(JobExecutionContext context) throws JobExecutionException {
      ProcessBuilder shell = new ProcessBuilder("/bin/sh", "-c", "true").inheritIO();
      try {
        if (shell.start().waitFor() == 0) successes.increment();
      } catch (IOException | InterruptedException error) {
        throw new JobExecutionException(error);
      }
    }
  }

  /** A blocking client, which spares each call the hand-over between threads that java.net.http makes. */
  public static final class Call implements Job {
    public void execute(JobExecutionContext context) throws JobExecutionException {
      String task = context.getTrigger().getKey().getName();
      try (InputStream body = new URL(server, task).openConnection(Proxy.NO_PROXY).getInputStream()) {
        body.readAllBytes();
      } catch (IOException error) {
        throw new JobExecutionException(error);
      }
    }
  }

  public static final class NoteLateness implements Job {
    public void execute(JobExecutionContext context) {
      Instant slot = context.getScheduledFireTime().toInstant();
      latenessMicros.add(Duration.between(slot, Instant.now()).toNanos() / 1000);
    }
  }

  public static final class Announce implements Job {
    public void execute(JobExecutionContext context) {
      System.out.println("due task fired");
    }
  }

  private static void add(Scheduler scheduler, Class<? extends Job> job, int count, IntFunction<Trigger> make)
      throws SchedulerException {
    Set<Trigger> triggers = IntStream.range(0, count).mapToObj(make).collect(Collectors.toSet());
    scheduler.scheduleJob(JobBuilder.newJob(job).build(), triggers, false);
  }

  private static TriggerBuilder<Trigger> task(int index) {
    return TriggerBuilder.newTrigger().withIdentity("task-" + index);
  }

  private static Trigger repeating(int index, long firstMs, long periodMs) {
    SimpleScheduleBuilder schedule = SimpleScheduleBuilder.simpleSchedule()
        .withIntervalInMilliseconds(periodMs)
        .repeatForever()
        .withMisfireHandlingInstructionIgnoreMisfires();
    return task(index).startAt(new Date(firstMs)).withSchedule(schedule).build();
  }

  private static void addOverdue(Scheduler scheduler, Class<? extends Job> job) throws SchedulerException {
    long now = System.currentTimeMillis();
    add(scheduler, job, TASKS, index -> repeating(index, now, 1));
  }

  private static void warmUpOverdue(Scheduler scheduler, Class<? extends Job> job) throws Exception {
    addOverdue(scheduler, job);
    scheduler.start();
    Thread.sleep(WARM_UP_MS);
  }

  private static void rate(Scheduler scheduler, Class<? extends Job> job, double seconds) throws Exception {
    warmUpOverdue(scheduler, job);
    long before = successes.sum();
    long start = System.nanoTime();
    Thread.sleep((long) (seconds * 1000));
    System.out.println("{\"rate\": " + (successes.sum() - before) * 1e9 / (System.nanoTime() - start) + "}");
  }

  /** Runs until it is killed, since the server does the counting. */
  private static void calls(Scheduler scheduler, String url) throws Exception {
    // By default only five idle connections are kept.
    System.setProperty("http.maxConnections", Integer.toString(scheduler.getMetaData().getThreadPoolSize()));
    server = URI.create(url).toURL();
    warmUpOverdue(scheduler, Call.class);
    System.out.println("warmed up");
    Thread.currentThread().join();
  }

  private static void lateness(Scheduler scheduler, double seconds) throws Exception {
    long first = System.currentTimeMillis() + 1000;
    add(scheduler, NoteLateness.class, TASKS, index -> repeating(index, first + index, 1000));
    scheduler.start();
    Thread.sleep(WARM_UP_MS);
    latenessMicros.clear();
    Thread.sleep((long) (seconds * 1000));
    long[] delays = latenessMicros.stream().mapToLong(Long::longValue).sorted().toArray();
    long early = latenessMicros.stream().filter(delay -> delay < 0).count();
    System.out.println("{\"p99_us\": " + delays[delays.length * 99 / 100] + ", \"early\": " + early + "}");
  }

  private static void fill(Scheduler scheduler, int count) throws SchedulerException {
    String yearly = "0 0 0 1 " + LocalDate.now().plusMonths(6).getMonthValue() + " ?";
    CronScheduleBuilder schedule = CronScheduleBuilder.cronSchedule(yearly);
    add(scheduler, Heartbeat.class, count - 1, index -> task(index).withSchedule(schedule).build());
    SimpleScheduleBuilder once =
        SimpleScheduleBuilder.simpleSchedule().withMisfireHandlingInstructionIgnoreMisfires();
    add(scheduler, Announce.class, 1, index -> task(count).startNow().withSchedule(once).build());
    scheduler.shutdown();
  }

  private static void serve(Scheduler scheduler) throws Exception {
    scheduler.start();
    Thread.currentThread().join();
  }

  private static void node(Scheduler scheduler) throws Exception {
    scheduler.start();
    Thread.sleep(WARM_UP_MS);
    System.out.println("warmed up");
    Thread.currentThread().join();
  }

  private static void run(String[] args) throws Exception {
    String mode = args[2];
    QuartzStore store =
        args[0].equals("postgresql") ? QuartzStore.onServer(args[3]) : QuartzStore.in(args[3], args[0]);
    if (!Set.of("serve", "node").contains(mode)) store.createTables();
    Scheduler scheduler = store.scheduler(Integer.parseInt(args[1]), mode.equals("node") ? args[4] : "only");
    switch (mode) {
      case "heartbeats" -> rate(scheduler, Heartbeat.class, Double.parseDouble(args[4]));
      case "shells" -> rate(scheduler, Shell.class, Double.parseDouble(args[4]));
      case "calls" -> calls(scheduler, args[4]);
      case "lateness" -> lateness(scheduler, Double.parseDouble(args[4]));
      case "fill" -> fill(scheduler, Integer.parseInt(args[4]));
      case "serve" -> serve(scheduler);
      case "fill-overdue" -> addOverdue(scheduler, TalliedHeartbeat.class);
      case "node" -> node(scheduler);
      default -> throw new IllegalArgumentException("unknown mode " + mode);
    }
  }

  /** Quartz's threads would keep the JVM alive, so both ways out are explicit. */
  public static void main(String[] args) {
    try {
      run(args);
      System.exit(0);
    } catch (Exception error) {
      error.printStackTrace();
      System.exit(1);
    }
  }
}
