package io.lowwater.sensors.window;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.config.SensorSettings;
import io.lowwater.config.Settings;
import io.lowwater.config.WindowShape;
import io.lowwater.core.Position;
import io.lowwater.sensors.decode.LateReading;
import io.lowwater.sensors.reading.Reading;
import io.lowwater.sensors.window.WindowShare.WindowId;
import java.io.DataInput;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.apache.flink.api.common.functions.ReduceFunction;
import org.apache.flink.api.common.state.ReducingStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.DoubleSerializer;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.streaming.api.functions.windowing.WindowFunction;
import org.apache.flink.streaming.api.windowing.assigners.SlidingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.triggers.EventTimeTrigger;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.streaming.runtime.operators.windowing.functions.InternalSingleValueWindowFunction;
import org.apache.flink.streaming.util.KeyedOneInputStreamOperatorTestHarness;

class SensorWindowsTest {
    private final List<WindowShare> written = new ArrayList<>();
    private final List<LateReading> late = new ArrayList<>();
    private final List<byte[]> saved = new ArrayList<>();

    @Property(tries = 600, seed = "1")
    void thePartialsPlusTheLateReadingsBeyondThemAreTheBatchAnswer(@ForAll long seed) throws Exception {
        Random random = new Random(seed);
        SensorSettings settings = randomSettings(random);
        WindowShape shape = settings.window();
        SensorWindows windows = windows(settings);
        Map<WindowId, Figures> expected = new HashMap<>();
        // Every other run has a watermark that hardly moves, so that windows expire early.
        int watermarkOdds = random.nextBoolean() ? 5 : 700;
        for (int offset = 0; offset < 1500; offset++) {
            long time = offset * 2L - 500 - random.nextInt(random.nextInt(8) == 0 ? 150 : 6);
            Reading reading = new Reading(
                    "s" + random.nextInt(2), time, random.nextInt(9), new Position(1, random.nextInt(2), offset, 0));
            windows.add(reading);
            ids(shape, reading).forEach(id -> expected.merge(id, Figures.ofLate(reading), Figures::plus));
            if (random.nextInt(watermarkOdds) == 0) {
                windows.advance(time - 3);
            } else if (random.nextInt(watermarkOdds) == 0) {
                windows.expireWithoutFiring(time - 3);
            } else if (random.nextInt(30) == 0) {
                windows.writeCorrections();
            } else if (random.nextInt(200) == 0) {
                windows = restored(settings, windows);
            } else if (random.nextInt(300) == 0) {
                windows.expireOlderHalf();
            } else if (random.nextInt(20) == 0) {
                save(windows);
            }
        }
        windows.writeAll();

        Map<List<Object>, Figures> stored = new HashMap<>();
        written.forEach(window -> stored.put(List.of(window.id(), window.figures().partitionId), window.figures()));
        for (LateReading one : late) {
            Figures alone = Figures.ofLate(one.reading());
            for (WindowId id : ids(shape, one.reading())) {
                stored.merge(
                        List.of(id, alone.partitionId),
                        alone,
                        (old, now) -> old.covers(one.reading().position().offset(), 0) ? old : old.plus(now));
            }
        }
        Map<WindowId, Figures> totals = new HashMap<>();
        stored.forEach((id, part) -> totals.merge((WindowId) id.get(0), part, Figures::plus));
        assertThat(figures(totals)).isEqualTo(figures(expected));
    }

    /** The keeper of readings is the plain path: it finds a repeat among all that it is given, and recounts that window. */
    @Property(tries = 200, seed = "3")
    void onlyRepeatsOfKeptReadingsAreLeftOutAndTheSharesHoldAllOthers(@ForAll long seed) throws Exception {
        Random random = new Random(seed);
        SensorSettings settings = Settings.of(Map.of(
                        "sensors.window.slide",
                        random.nextBoolean() ? "5s" : "15s",
                        "sensors.duplicates",
                        "drop",
                        "sensors.measures.temperature.field",
                        "t",
                        "sensors.measures.humidity.field",
                        "h"))
                .sensors();
        String[] measures = settings.measureNames().toArray(String[]::new);
        SensorWindows windows = windows(settings).withoutEarlyExpiry();
        Set<List<Object>> kept = new HashSet<>();
        Map<WindowId, Figures> expected = new HashMap<>();
        int repeats = 0;
        for (int offset = 0; offset < 1000; offset++) {
            long time = (offset / 8 - random.nextInt(2)) * 4000L;
            double[] values = {random.nextInt(2), random.nextBoolean() ? Double.NaN : random.nextInt(2)};
            Reading reading = new Reading(
                    "s", time, Reading.present(measures, values), new Position(1, random.nextInt(2), offset, 0));
            List<List<Object>> own = Stream.of(reading.values())
                    .map(value -> List.<Object>of(time, value))
                    .toList();
            if (windows.add("s", time, values, reading.position().partitionId(), offset, 0) == Admission.REPEAT) {
                assertThat(kept).containsAll(own);
                repeats++;
            } else {
                kept.addAll(own);
                ids(settings.window(), reading)
                        .forEach(id -> expected.merge(id, Figures.ofLate(reading), Figures::plus));
            }
            // After lost commits a reading comes again, and must be kept again.
            assertThat(windows.add("s", time, values, reading.position().partitionId(), offset, 0))
                    .isEqualTo(Admission.ON_TIME);
        }
        windows.writeAll();

        Map<WindowId, Figures> totals = new HashMap<>();
        written.forEach(window -> totals.merge(window.id(), window.figures(), Figures::plus));
        assertThat(figures(totals)).isEqualTo(figures(expected));
        assertThat(repeats).isPositive();
    }

    @Property(tries = 60, seed = "2")
    void windowsFireAsFlinksOwnOperatorFiresThem(@ForAll long seed) throws Exception {
        Random random = new Random(seed);
        SensorSettings settings = randomSettings(random);
        SensorWindows windows = windows(settings).withoutEarlyExpiry();
        try (var flink = flinksOperator(settings)) {
            flink.open();
            for (int offset = 0; offset < 200; offset++) {
                long time = 1000 + offset * 2L - random.nextInt(40);
                double value = random.nextInt(100);
                windows.add(new Reading("s", time, value, new Position(1, 0, offset, 0)));
                windows.writeCorrections();
                flink.processElement(value, time);
                windows.advance(time - 3);
                flink.processWatermark(windows.watermark());

                assertThat(written.stream().map(window -> window.id().start() + " " + window.figures().measures[0].min))
                        .containsExactlyInAnyOrderElementsOf(flink.extractOutputValues());
                written.clear();
                flink.getOutput().clear();
            }
        }
    }

    @Example
    void aPartitionFarAheadOfTheWatermarkHoldsFewPanesAndStateReturnsToZero() {
        SensorWindows windows = windows(Settings.of(Map.of()).sensors());
        for (int second = 0; second < 86_400; second++) {
            windows.add(new Reading("s", second * 1000L, 1, new Position(1, 0, second, 0)));
        }
        assertThat(windows.panes()).isLessThan(100);
        windows.advance(90_000_000);
        assertThat(windows.panes()).isZero();
        assertThat(written).hasSize(5760);
        assertThat(late).isEmpty();
    }

    @Example
    void inABacklogAWindowIsWrittenOnceAndTheClosedOnesFollowWhenItEnds() {
        SensorWindows windows = windows(Settings.of(Map.of()).sensors());
        for (int second = 0; second < 600; second++) {
            windows.add(new Reading("s", second * 1000L, 1, new Position(1, 0, second, 0)));
            windows.add(new Reading("s", Math.max(0, second - 30) * 1000L, 1, new Position(1, 0, second, 1)));
            windows.expireWithoutFiring(second * 1000L - 1);
        }
        assertThat(written).hasSize(35);
        windows.advance(windows.watermark());
        assertThat(written).hasSize(39).allMatch(WindowShare::likelyNew);
    }

    private SensorWindows windows(SensorSettings settings) {
        written.clear();
        late.clear();
        saved.clear();
        return new SensorWindows(settings, written::add, late::add);
    }

    /** Saves all at first, and then only what has changed. */
    private void save(SensorWindows windows) throws Exception {
        windows.writeAll();
        DataOutputSerializer out = new DataOutputSerializer(64);
        if (saved.isEmpty()) {
            windows.saveAll(out);
        } else {
            windows.saveChanged(out);
        }
        saved.add(out.getCopyOfBuffer());
    }

    private SensorWindows restored(SensorSettings settings, SensorWindows windows) throws Exception {
        save(windows);
        SensorWindows restored = new SensorWindows(settings, written::add, late::add);
        restored.restore(
                saved.stream().<DataInput>map(DataInputDeserializer::new).toList(), true);
        assertThat(restored.panes()).isEqualTo(windows.panes());
        return restored;
    }

    private static SensorSettings randomSettings(Random random) {
        int slide = 1 + random.nextInt(12);
        return Settings.of(Map.of(
                        "sensors.window.size", (slide + (random.nextBoolean() ? 0 : random.nextInt(60))) + "ms",
                        "sensors.window.slide", slide + "ms",
                        "sensors.window.offset", random.nextInt(slide) + "ms",
                        "sensors.watermark.delay", "2ms",
                        "sensors.allowed-lateness", random.nextInt(40) + "ms"))
                .sensors();
    }

    private static List<WindowId> ids(WindowShape shape, Reading reading) {
        List<WindowId> ids = new ArrayList<>();
        for (long start = reading.ts(); start + shape.size() > reading.ts(); start--) {
            if (Math.floorMod(start, shape.slide()) == shape.offset()) {
                ids.add(new WindowId(reading.sensorId(), start));
            }
        }
        return ids;
    }

    private static Map<WindowId, List<Number>> figures(Map<WindowId, Figures> windows) {
        Map<WindowId, List<Number>> figures = new HashMap<>();
        windows.forEach((id, window) -> {
            MeasureFigures p = window.measures[0];
            figures.put(id, List.of(p.min, p.minAt, p.max, p.sum, p.readings, p.latest, p.latestAt));
        });
        return figures;
    }

    private static KeyedOneInputStreamOperatorTestHarness<Integer, Double, String> flinksOperator(
            SensorSettings settings) throws Exception {
        WindowShape shape = settings.window();
        ReduceFunction<Double> least = Math::min;
        WindowFunction<Double, String, Integer, TimeWindow> describe = (key, window, values, out) ->
                out.collect(window.getStart() + " " + values.iterator().next());
        var operator = new org.apache.flink.streaming.runtime.operators.windowing.WindowOperator<
                Integer, Double, Double, String, TimeWindow>(
                SlidingEventTimeWindows.of(
                        Duration.ofMillis(shape.size()),
                        Duration.ofMillis(shape.slide()),
                        Duration.ofMillis(shape.offset())),
                new TimeWindow.Serializer(),
                value -> 0,
                IntSerializer.INSTANCE,
                new ReducingStateDescriptor<>("min", least, DoubleSerializer.INSTANCE),
                new InternalSingleValueWindowFunction<>(describe),
                EventTimeTrigger.create(),
                settings.allowedLateness().toMillis(),
                null);
        return new KeyedOneInputStreamOperatorTestHarness<>(operator, value -> 0, Types.INT);
    }
}
