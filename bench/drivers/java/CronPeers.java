import java.nio.file.Files;
import java.nio.file.Path;
import java.text.ParseException;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import java.util.TimeZone;
import java.util.function.UnaryOperator;
import org.quartz.CronExpression;
import org.springframework.scheduling.support.CronSequenceGenerator;

/**
 * The workload of cron.cpp on Quartz and Spring.
 * Usage: CronPeers quartz|spring EXPRESSIONS_FILE SECONDS
 */
public final class CronPeers {
  private static final TimeZone ZONE = TimeZone.getTimeZone("America/New_York");
  private static final int INSTANTS = 200;
  private static final double WARM_UP_SECONDS = 2;

  /** Keeps the compiler from dropping the calls. */
  static long checksum;

  private static UnaryOperator<Date> parse(String library, String expression) throws ParseException {
    if (library.equals("spring")) return new CronSequenceGenerator(expression, ZONE)::next;
    CronExpression cron = new CronExpression(expression);
    cron.setTimeZone(ZONE);
    return cron::getTimeAfter;
  }

  private static double nanosecondsACall(List<UnaryOperator<Date>> crons, double seconds) {
    long start = System.nanoTime();
    long calls = 0;
    while (System.nanoTime() - start < seconds * 1e9) {
      for (UnaryOperator<Date> cron : crons) {
        for (long i = 0; i < INSTANTS; i++, calls++) {
          checksum += cron.apply(new Date((1_800_000_000L + i * 157_679) * 1000)).getTime();
        }
      }
    }
    return (double) (System.nanoTime() - start) / calls;
  }

  public static void main(String[] args) throws Exception {
    List<UnaryOperator<Date>> crons = new ArrayList<>();
    for (String line : Files.readAllLines(Path.of(args[1]))) crons.add(parse(args[0], line));
    nanosecondsACall(crons, WARM_UP_SECONDS);
    System.out.println("{\"ns\": " + nanosecondsACall(crons, Double.parseDouble(args[2])) + "}");
  }
}
