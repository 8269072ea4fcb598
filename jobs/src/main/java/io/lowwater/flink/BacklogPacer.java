package io.lowwater.flink;

import io.lowwater.core.Times;
import io.lowwater.flink.KafkaInput.Pacing;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;

/**
 * Keeps a job's readers in one JVM near each other in event time while they work through a backlog. Orders that run ahead
 * of their lines fill the heap, and are stored twice: alone at a checkpoint, and then in pairs. Only speed depends on it.
 *
 * <p>Flink's watermark alignment lets event time move by a fixed span in each round of its coordinator, so sparse history
 * crawls. Here the slack is a number of batches, and only a reader with work in hand holds others back.
 */
final class BacklogPacer implements AutoCloseable {
    /** A reader takes its partitions in turn, so its position in event time is the span of its last few batches. */
    static final int BATCHES = 4;

    /** A reader that has had no full batch for this long is not in a backlog. */
    static final long FETCH_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    /** No reader waits longer for one batch, whatever the others do. */
    static final long LONGEST_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private static final List<BacklogPacer> LEADERS = new CopyOnWriteArrayList<>();

    private final String job;
    private final Pacing role;
    private final long[] times = new long[BATCHES];
    private int next;
    private long earliest = Times.NONE;
    private long lastRead;
    private volatile long latest = Times.NONE;
    private volatile boolean full;
    private volatile long lastFull = System.nanoTime() - FETCH_NANOS;

    BacklogPacer(String job, Pacing role) {
        this.job = job;
        this.role = role;
        Arrays.fill(times, Times.NONE);
        if (role == Pacing.LEADER) {
            LEADERS.add(this);
        }
    }

    /** Whether the reader should wait. The one that is furthest behind never does, nor one that keeps up with its topic. */
    boolean isAhead(long now) {
        if (role == Pacing.FREE || !isInBacklog(now) || now - lastRead >= LONGEST_WAIT_NANOS) {
            return false;
        }
        for (BacklogPacer other : LEADERS) {
            if (other.job.equals(job) && other.isInBacklog(now) && other.latest < earliest) {
                return true;
            }
        }
        return false;
    }

    /**
     * Records one poll of the reader.
     *
     * @param newestTime the greatest event time that it read, or {@link Times#NONE}
     * @param filled whether it found a full batch
     */
    void read(long newestTime, boolean filled, long now) {
        if (newestTime != Times.NONE) {
            times[next] = newestTime;
            next = (next + 1) % BATCHES;
            earliest = Arrays.stream(times).min().orElseThrow();
            latest = Arrays.stream(times).max().orElseThrow();
        }
        if (filled || full) {
            lastFull = now;
        }
        full = filled;
        lastRead = now;
    }

    @Override
    public void close() {
        LEADERS.remove(this);
    }

    /** A reader whose last batch was full counts as in a backlog, however long back-pressure has stopped it since. */
    private boolean isInBacklog(long now) {
        return full || now - lastFull < FETCH_NANOS;
    }
}
