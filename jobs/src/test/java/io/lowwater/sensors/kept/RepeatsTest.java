package io.lowwater.sensors.kept;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.core.Position;
import io.lowwater.sensors.reading.Reading;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class RepeatsTest {
    private static final String[] MEASURES = {"temperature", "humidity"};

    /** NaN stands for a measure that the reading lacks. */
    private static final double[] NUMBERS = {0, 1, 2.5, Double.NaN};

    @Property(tries = 2000, seed = "1")
    void dropsJustTheValuesThatASetOfAllEarlierOnesHolds(@ForAll long seed) {
        Random random = new Random(seed);
        List<KeptReading> stored = readings(random);
        List<KeptReading> batch = readings(random);
        Set<List<Object>> seen = new HashSet<>();
        stored.forEach(kept -> unseenPart(kept, seen));

        Repeats repeats = new Repeats(batch);
        stored.forEach(kept -> repeats.noteStored(kept.reading()));

        assertThat(batch.stream().map(repeats::without).toList())
                .isEqualTo(batch.stream().map(kept -> unseenPart(kept, seen)).toList());
    }

    private static KeptReading unseenPart(KeptReading kept, Set<List<Object>> seen) {
        return kept.only(value ->
                seen.add(List.of(kept.reading().sensorId(), kept.reading().ts(), value)));
    }

    private static List<KeptReading> readings(Random random) {
        return IntStream.range(0, random.nextInt(30))
                .mapToObj(offset -> new KeptReading(
                        new Reading(
                                "sensor" + random.nextInt(3),
                                random.nextInt(6),
                                Reading.present(
                                        MEASURES,
                                        new double[] {NUMBERS[random.nextInt(3)], NUMBERS[random.nextInt(4)]}),
                                Position.in(0, offset, 0)),
                        false))
                .toList();
    }
}
