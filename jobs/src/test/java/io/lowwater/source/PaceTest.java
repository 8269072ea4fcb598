package io.lowwater.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.result.TaskWatermark;
import io.lowwater.source.Pace.Role;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.lifecycle.AfterTry;

/** The clock is the test's own. */
class PaceTest {
    private final List<Pace> readers = new ArrayList<>();
    private final long now = System.nanoTime() + 3_600_000_000_000L;

    @AfterTry
    void closeReaders() {
        readers.forEach(Pace::close);
        readers.clear();
    }

    @Example
    void aReaderWaitsForALeaderThatIsBehindInItsBacklog() {
        Pace lines = inBacklog("job", Role.LEADER, 100);
        Pace orders = inBacklog("job", Role.LEADER, 200);

        assertThat(orders.isAhead(now)).isTrue();
        assertThat(inBacklog("job", Role.FOLLOWER, 200).isAhead(now)).isTrue();
        assertThat(lines.isAhead(now)).isFalse();

        lines.read(200, true, now);
        assertThat(orders.isAhead(now)).isFalse();
    }

    @Example
    void nobodyWaitsForAFollowerAnotherJobOrAClosedReader() {
        inBacklog("job", Role.FOLLOWER, 100);
        inBacklog("job", Role.FREE, 100);
        inBacklog("other", Role.LEADER, 100);
        inBacklog("job", Role.LEADER, 100).close();

        assertThat(inBacklog("job", Role.LEADER, 200).isAhead(now)).isFalse();
    }

    @Example
    void aLeaderThatHasRunDryHoldsNobodyBack() {
        inBacklog("job", Role.LEADER, 100).read(TaskWatermark.NONE, false, now);
        Pace orders = inBacklog("job", Role.LEADER, 200);

        assertThat(orders.isAhead(now + Pace.FETCH_NANOS - 1)).isTrue();
        assertThat(orders.isAhead(now + Pace.FETCH_NANOS)).isFalse();
    }

    @Example
    void liveInputNeverWaitsAndABacklogNotForLong() {
        inBacklog("job", Role.LEADER, 100);
        Pace backlog = inBacklog("job", Role.LEADER, 200);
        Pace live = reader("job", Role.LEADER);
        for (int i = 0; i < Pace.BATCHES; i++) {
            live.read(200, false, now);
        }

        assertThat(live.isAhead(now)).isFalse();
        assertThat(inBacklog("job", Role.FREE, 200).isAhead(now)).isFalse();
        assertThat(backlog.isAhead(now + Pace.LONGEST_WAIT_NANOS - 1)).isTrue();
        assertThat(backlog.isAhead(now + Pace.LONGEST_WAIT_NANOS)).isFalse();
    }

    /** A batch may span a millisecond or a month. */
    @Property(tries = 200, seed = "1")
    void someReaderCanAlwaysGoOnAndNoneGetsFarAhead(@ForAll long seed) {
        Random random = new Random(seed);
        long span = 1L << random.nextInt(32);
        long[] times = new long[2 + random.nextInt(5)];
        List<Integer> all = new ArrayList<>();
        for (int i = 0; i < times.length; i++) {
            inBacklog("job", Role.LEADER, 0);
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
            assertThat(times[next] - slowest).isLessThanOrEqualTo(Pace.BATCHES * span);
        }
    }

    private Pace inBacklog(String job, Role role, long time) {
        Pace pace = reader(job, role);
        for (int i = 0; i < Pace.BATCHES; i++) {
            pace.read(time, true, now);
        }
        return pace;
    }

    private Pace reader(String job, Role role) {
        readers.add(new Pace(job, role));
        return readers.get(readers.size() - 1);
    }
}
