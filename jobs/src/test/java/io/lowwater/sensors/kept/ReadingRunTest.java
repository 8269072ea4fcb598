package io.lowwater.sensors.kept;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.core.Position;
import io.lowwater.sensors.reading.Reading;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class ReadingRunTest {
    private static final String[] MEASURES = {"temperature", "humidity"};

    /** NaN stands for a measure that the reading lacks. */
    private static final double[] NUMBERS = {0, 1, 2.5, Double.NaN};

    @Property(tries = 2000, seed = "1")
    void keepsJustWhatSetsOfAllEarlierPositionsAndValuesLack(@ForAll long seed, @ForAll boolean dropsRepeats) {
        Random random = new Random(seed);
        List<KeptReading> topic = readings(random, 1 + random.nextInt(40));
        // Some were stored under settings that read another time.
        List<KeptReading> stored = somePicksOf(topic, random).stream()
                .map(kept -> new KeptReading(
                        new Reading(
                                "sensor",
                                kept.ts() - random.nextInt(4) / 3,
                                kept.reading().values(),
                                kept.reading().position()),
                        false))
                .toList();
        List<KeptReading> batch = inOrderOfTime(somePicksOf(topic, random));
        Set<Position> positions = new HashSet<>();
        Set<List<Object>> values = new HashSet<>();
        for (KeptReading kept : stored) {
            positions.add(kept.reading().position());
            unseenPart(kept, values);
        }
        KeptReadings.Added expected = new KeptReadings.Added("sensor", new ArrayList<>(), new ArrayList<>());
        for (KeptReading kept : batch) {
            if (positions.add(kept.reading().position())) {
                KeptReading rest = dropsRepeats ? unseenPart(kept, values) : kept;
                if (!kept.equals(rest)) {
                    expected.repeats().add(kept);
                }
                if (rest != null) {
                    expected.stored().add(rest);
                }
            }
        }

        ReadingRun run = new ReadingRun(batch, dropsRepeats);
        stored.forEach(kept -> run.noteStored(kept.reading()));

        assertThat(run.newReadings()).isEqualTo(expected);
    }

    @Property(tries = 500, seed = "1")
    void aRepairDropsJustTheValuesThatCameEarlier(@ForAll long seed) {
        Random random = new Random(seed);
        List<KeptReading> batch = inOrderOfTime(somePicksOf(readings(random, 6), random));
        Set<List<Object>> values = new HashSet<>();

        assertThat(new ReadingRun(batch, true).withoutRepeats())
                .isEqualTo(batch.stream()
                        .map(kept -> unseenPart(kept, values))
                        .filter(Objects::nonNull)
                        .toList());
    }

    @Property(tries = 500, seed = "1")
    void runsHoldEveryReadingAndShareNoHour(@ForAll long seed) {
        Random random = new Random(seed);
        List<KeptReading> batch = inOrderOfTime(readings(random, (1 + random.nextInt(60)) * Chunk.HOUR));

        List<ReadingRun> runs = ReadingRun.allOf(batch, false);

        assertThat(runs.stream().flatMap(run -> run.newReadings().stored().stream()))
                .containsExactlyElementsOf(batch);
        assertThat(runs).allSatisfy(run -> assertThat(run.hours()).isBetween(1L, 26L));
        for (int i = 1; i < runs.size(); i++) {
            assertThat(Chunk.hourOf(runs.get(i).stretch().from()))
                    .isGreaterThan(Chunk.hourOf(runs.get(i - 1).stretch().to() - 1));
        }
    }

    private static KeptReading unseenPart(KeptReading kept, Set<List<Object>> seen) {
        return kept.only(value -> seen.add(List.of(kept.ts(), value)));
    }

    private static List<KeptReading> inOrderOfTime(List<KeptReading> readings) {
        return KeptReading.bySensor(readings).get("sensor");
    }

    /** A reading may be picked several times, as in a replay. */
    private static List<KeptReading> somePicksOf(List<KeptReading> readings, Random random) {
        return random.ints(1 + random.nextInt(12), 0, readings.size())
                .mapToObj(readings::get)
                .toList();
    }

    private static List<KeptReading> readings(Random random, long timesBelow) {
        return IntStream.rangeClosed(0, random.nextInt(random.nextBoolean() ? 15 : 300))
                .mapToObj(offset -> new KeptReading(
                        new Reading(
                                "sensor",
                                random.nextLong(timesBelow),
                                Reading.present(
                                        MEASURES,
                                        new double[] {NUMBERS[random.nextInt(3)], NUMBERS[random.nextInt(4)]}),
                                Position.in(0, offset, 0)),
                        false))
                .toList();
    }
}
