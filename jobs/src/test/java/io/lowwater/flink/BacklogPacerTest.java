package io.lowwater.flink;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.core.Times;
import io.lowwater.flink.KafkaInput.Pacing;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.lifecycle.AfterTry;

/** The clock is the test's own. */
class BacklogPacerTest {
    private final List<BacklogPacer> readers = new ArrayList<>();
    private final long now = System.nanoTime() + 3_600_000_000_000L;

    @AfterTry
    void closeReaders() {
        readers.forEach(BacklogPacer::close);
        readers.clear();
    }

    @Example
    void aReaderWaitsForALeaderThatIsBehindInItsBacklog() {
        BacklogPacer lines = inBacklog("job", Pacing.LEADER, 100);
        BacklogPacer orders = inBacklog("job", Pacing.LEADER, 200);

        assertThat(orders.isAhead(now)).isTrue();
        assertThat(inBacklog("job", Pacing.FOLLOWER, 200).isAhead(now)).isTrue();
        assertThat(lines.isAhead(now)).isFalse();

        lines.read(200, true, now);
        assertThat(orders.isAhead(now)).isFalse();
    }

    @Example
    void nobodyWaitsForAFollowerAnotherJobOrAClosedReader() {
        inBacklog("job", Pacing.FOLLOWER, 100);
        inBacklog("job", Pacing.FREE, 100);
        inBacklog("other", Pacing.LEADER, 100);
        inBacklog("job", Pacing.LEADER, 100).close();

        assertThat(inBacklog("job", Pacing.LEADER, 200).isAhead(now)).isFalse();
    }

    @Example
    void aLeaderThatHasRunDryHoldsNobodyBack() {
        inBacklog("job", Pacing.LEADER, 100).read(Times.NONE, false, now);
        BacklogPacer orders = inBacklog("job", Pacing.LEADER, 200);

        assertThat(orders.isAhead(now + BacklogPacer.FETCH_NANOS - 1)).isTrue();
        assertThat(orders.isAhead(now + BacklogPacer.FETCH_NANOS)).isFalse();
    }

    @Example
    void liveInputNeverWaitsAndABacklogNotForLong() {
        inBacklog("job", Pacing.LEADER, 100);
        BacklogPacer backlog = inBacklog("job", Pacing.LEADER, 200);
        BacklogPacer live = reader("job", Pacing.LEADER);
        for (int i = 0; i < BacklogPacer.BATCHES; i++) {
            live.read(200, false, now);
        }

        assertThat(live.isAhead(now)).isFalse();
        assertThat(inBacklog("job", Pacing.FREE, 200).isAhead(now)).isFalse();
        assertThat(backlog.isAhead(now + BacklogPacer.LONGEST_WAIT_NANOS - 1)).isTrue();
        assertThat(backlog.isAhead(now + BacklogPacer.LONGEST_WAIT_NANOS)).isFalse();
    }

    /** A batch may span a millisecond or a month. */
    @Property(tries = 200, seed = "1")
    void someReaderCanAlwaysGoOnAndNoneGetsFarAhead(@ForAll long seed) {
        Random random = new Random(seed);
        long span = 1L << random.nextInt(32);
        long[] times = new long[2 + random.nextInt(5)];
        List<Integer> all = new ArrayList<>();
        for (int i = 0; i < times.length; i++) {
            inBacklog("job", Pacing.LEADER, 0);
            all.add(i);
        }
        for (int step = 0; step < 500; step++) {
            // The first reader that may go does, so it is as far ahead as it can be.
            int next = all.stream()
                    .filter(i -> !readers.get(i).isAhead(now))
                    .findFirst()
                    .orElseThrow();
            times[next] += 1 + random.nextLong(span);
            readers.get(next).read(times[next], true, now);

            long slowest = all.stream()
                    .map(i -> times[i])
                    .min(Comparator.naturalOrder())
                    .orElseThrow();
            assertThat(times[next] - slowest).isLessThanOrEqualTo(BacklogPacer.BATCHES * span);
        }
    }

    private BacklogPacer inBacklog(String job, Pacing role, long time) {
        BacklogPacer pace = reader(job, role);
        for (int i = 0; i < BacklogPacer.BATCHES; i++) {
            pace.read(time, true, now);
        }
        return pace;
    }

    private BacklogPacer reader(String job, Pacing role) {
        readers.add(new BacklogPacer(job, role));
        return readers.get(readers.size() - 1);
    }
}
