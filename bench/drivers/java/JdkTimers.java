import java.util.Arrays;
import java.util.Date;
import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/**
 * The workloads of timer_workloads.hpp on the JDK's two timers.
 * Usage: JdkTimers timer|executor cancel|fire|lateness SECONDS
 */
public final class JdkTimers {
  private static final int TIMERS = 1_000_000;
  private static final long HOUR_MS = 3_600_000;

  /** Deadlines are milliseconds since the object was made. */
  private interface Timers {
    Object schedule(long deadlineMs, Runnable call);

    void cancelAll(Object[] handles);

    void close();
  }

  private static final class UtilTimer implements Timers {
    private final Timer timer = new Timer(true);
    private final long originMs = System.currentTimeMillis();

    public Object schedule(long deadlineMs, Runnable call) {
      TimerTask task = new TimerTask() {
        public void run() {
          call.run();
        }
      };
      timer.schedule(task, new Date(originMs + deadlineMs));
      return task;
    }

    public void cancelAll(Object[] handles) {
      for (Object handle : handles) ((TimerTask) handle).cancel();
      timer.purge(); // A cancel only marks the task.
    }

    public void close() {
      timer.cancel();
    }
  }

  private static final class Executor implements Timers {
    private final ScheduledThreadPoolExecutor executor = new ScheduledThreadPoolExecutor(1);
    private final long originNs = System.nanoTime();

    Executor() {
      executor.setRemoveOnCancelPolicy(true);
    }

    long nanosUntil(long deadlineMs) {
      return originNs + deadlineMs * 1_000_000 - System.nanoTime();
    }

    public Object schedule(long deadlineMs, Runnable call) {
      return executor.schedule(call, nanosUntil(deadlineMs), TimeUnit.NANOSECONDS);
    }

    public void cancelAll(Object[] handles) {
      for (Object handle : handles) ((Future<?>) handle).cancel(false);
    }

    public void close() {
      executor.shutdownNow();
    }
  }

  private static Timers timersNamed(String name) {
    System.gc(); // The last round's garbage is no part of this one.
    return name.equals("timer") ? new UtilTimer() : new Executor();
  }

  private static long scattered(long index, long spanMs) {
    return index * 2_654_435_761L % 4_294_967_296L % spanMs;
  }

  private static double nanosecondsToScheduleAndCancel(Timers timers) {
    Object[] handles = new Object[TIMERS];
    long start = System.nanoTime();
    for (int i = 0; i < TIMERS; i++) handles[i] = timers.schedule(HOUR_MS + scattered(i, HOUR_MS), () -> {});
    timers.cancelAll(handles);
    long elapsed = System.nanoTime() - start;
    timers.close();
    return (double) elapsed / TIMERS;
  }

  private static double firesASecond(Timers timers) throws InterruptedException {
    long allDueAtMs = System.currentTimeMillis() + 1110;
    Semaphore gate = new Semaphore(0);
    CountDownLatch finished = new CountDownLatch(1);
    int[] fired = {0};
    Runnable count = () -> {
      if (++fired[0] == TIMERS) finished.countDown();
    };
    timers.schedule(0, gate::acquireUninterruptibly);
    for (int i = 0; i < TIMERS; i++) timers.schedule(1000 + scattered(i, 100), count);
    Thread.sleep(Math.max(0, allDueAtMs - System.currentTimeMillis()));
    long start = System.nanoTime();
    gate.release();
    finished.await();
    long elapsed = System.nanoTime() - start;
    timers.close();
    return TIMERS * 1e9 / elapsed;
  }

  private static double latenessP99(double seconds) throws InterruptedException {
    Executor timers = new Executor();
    long[] delays = new long[(int) (seconds * 1000)];
    CountDownLatch finished = new CountDownLatch(delays.length);
    for (int i = 0; i < delays.length; i++) {
      int index = i;
      timers.schedule(100 + index, () -> {
        delays[index] = -timers.nanosUntil(100 + index);
        finished.countDown();
      });
    }
    finished.await();
    timers.close();
    Arrays.sort(delays);
    return delays[delays.length * 99 / 100] / 1e3;
  }

  private static void report(String key, int warmUps, Callable<Double> round) throws Exception {
    for (int i = 0; i < warmUps; i++) round.call();
    System.out.println("{\"" + key + "\": " + round.call() + "}");
  }

  public static void main(String[] args) throws Exception {
    switch (args[1]) {
      case "cancel" -> report("ns", 5, () -> nanosecondsToScheduleAndCancel(timersNamed(args[0])));
      case "fire" -> report("rate", 2, () -> firesASecond(timersNamed(args[0])));
      case "lateness" -> report("p99_us", 1, () -> latenessP99(Double.parseDouble(args[2])));
      default -> throw new IllegalArgumentException("unknown mode " + args[1]);
    }
  }
}
