package io.lowwater.sensors.window;

import static io.lowwater.sensors.window.WindowTask.KEY_GROUPS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.runtime.state.KeyedStateBackend;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.streaming.api.operators.StreamMap;
import org.apache.flink.streaming.util.KeyedOneInputStreamOperatorTestHarness;
import org.junit.jupiter.api.Test;

/** The window operator's keyed state, byte for byte in each of its versions. Every later release must read them. */
class WindowStateTest {
    private static final Map<String, String> SHAPE =
            Map.of("sensors.window.slide", "5s", "sensors.window.offset", "1s");
    private static final String SENSOR = "Kühlraum";
    private static final int KEY_OF_SENSOR = 122;

    private static final String HEADER = hex("""
            00000001                                           # The version is 1.
            00056576656e74 00023173                            # The time is "event", and the offset "1s".
            0003313573 00023573                                # The size is "15s", and the slide "5s".
            0000000000013880 0000000000000000                  # The watermark is 80000, and window 0 has expired.
            """);
    private static final String SERIES = hex("""
            01 00094bc3bc686c7261756d                          # A series of "Kühlraum" follows.
            0000000300000002                                   # It is from generation 3, partition 2.
            0000000000000000 00000002                          # Its window 0 has expired, and it has 2 panes.
            00000000000055f0 bff8000000000000                  # The first pane has its minimum at 22000, of -1.5.
            4020000000000000 4022000000000000                  # The maximum is 8, and the sum 9.
            4004000000000000 0000000000005dc0                  # The latest value is 2.5, at 24000.
            0000000000000003 0000000000000102 00000007         # It has 3 readings, through offset 258, index 7.
            0000000000015f90 4010000000000000                  # The second pane has its minimum at 90000, of 4.
            4010000000000000 4010000000000000                  # The maximum is 4, and the sum 4.
            4010000000000000 0000000000015f90                  # The latest value is 4, at 90000.
            0000000000000001 0000000000000103 00000000         # It has 1 reading, through offset 259, index 0.
            """);
    private static final String END = "00";

    private static final String THIRD_HEADER = HEADER.replaceFirst("00000001", "00000003");

    /** From the second version on, each pane ends with its other measures: in 2 bytes, none. */
    private static final String THIRD_SERIES =
            SERIES.replace("000000000000010200000007", "000000000000010200000007" + "000000020000") + "000000020000";

    @Test
    void eachShardIsSavedInTheThirdVersion() throws Exception {
        try (WindowTask task = new WindowTask(SHAPE).start().atOffset(256)) {
            task.reading(SENSOR, 23_000, 8, 2, 0).reading(SENSOR, 24_000, 2.5, 2, 0);
            task.reading(SENSOR, 22_000, -1.5, 2, 7).reading(SENSOR, 90_000, 4, 2, 0);

            Map<Integer, String> saved = read(task.watermark(80_000).checkpoint());

            assertThat(saved.remove(KEY_OF_SENSOR)).isEqualTo(THIRD_HEADER + THIRD_SERIES + END);
            assertThat(saved.values()).hasSize(KEY_GROUPS - 1).containsOnly(THIRD_HEADER + END);
        }
    }

    @Test
    void theReleasedFormRestoresEveryFigureAndTheWatermark() throws Exception {
        try (WindowTask task = new WindowTask(SHAPE).restore(stateOf(HEADER + SERIES + END))) {
            task.atOffset(260)
                    .reading(SENSOR, 21_000, 1, 2, 0)
                    .reading(SENSOR, 1000, 1, 2, 0)
                    .endInput();

            String figures = " source=300000002 count=4 min=-1.5@22000 max=8.0 sum=10.0 latest=2.5@24000 through=260.0";
            assertThat(task.figures())
                    .containsExactly(
                            SENSOR + "@11000" + figures, SENSOR + "@16000" + figures, SENSOR + "@21000" + figures);
            assertThat(task.late()).containsExactly(SENSOR + "@1000 offset=261 needed=74002");
        }
    }

    @Test
    void theFirstVersionIsSavedAgainAsTheThird() throws Exception {
        try (WindowTask task = new WindowTask(SHAPE).restore(stateOf(HEADER + SERIES + END))) {
            assertThat(read(task.checkpoint())).containsEntry(KEY_OF_SENSOR, THIRD_HEADER + THIRD_SERIES + END);
            assertThat(task.windows()).isEmpty();
        }
    }

    @Test
    void aPaneOfTheSecondVersionWithAnotherMeasureOutlastsItsSetting() throws Exception {
        String state = HEADER.replaceFirst("00000001", "00000002") + hex("""
                01 00094bc3bc686c7261756d 0000000300000002 0000000000000000 00000001
                0000000000000000 7ff0000000000000 fff0000000000000 0000000000000000  # The pane has no temperature.
                0000000000000000 %016x 0000000000000000 0000000000000103 00000000
                00000044 0001 01 68                # In 68 bytes, one other measure follows, "h", as eight doubles.
                4010000000000000 40f5f90000000000  # The minimum is 4, at 90000.
                4010000000000000 4010000000000000  # The maximum is 4, and the sum 4.
                4010000000000000 40f5f90000000000  # The latest value is 4, at 90000.
                3ff0000000000000 0000000000000000  # It has 1 reading, which was not reconciled.
                """.formatted(-30_610_224_000_001L)) + END;
        try (WindowTask task = new WindowTask(SHAPE).restore(stateOf(state))) {
            assertThat(read(task.checkpoint()))
                    .containsEntry(KEY_OF_SENSOR, state.replaceFirst("00000002", "00000003"));
            task.atOffset(260).reading(SENSOR, 90_500, 1, 2, 0).endInput();
            assertThat(task.windows()).hasSize(3).allMatch(window -> window.endsWith("count=1 min=1.0"));
        }
    }

    @Test
    void aCheckpointSavesOnlyTheSensorsThatHaveChangedAndRestoresThemAll() throws Exception {
        try (WindowTask before = new WindowTask().start();
                WindowTask after = new WindowTask()) {
            for (int sensor = 0; sensor < 3000; sensor++) {
                before.reading("s" + sensor, 1000, 5);
            }
            Map<Integer, String> first = read(before.checkpoint());
            before.reading("s1", 2000, 4).checkpoint();
            OperatorSubtaskState last =
                    before.reading("s1", 3000, 3).reading("new", 3000, 7).checkpoint();
            assertThat(read(before.checkpoint())).isEqualTo(first);

            after.restore(last)
                    .atOffset(4000)
                    .reading("s1", 4000, 9)
                    .reading("s2", 4000, 9)
                    .reading("new", 4000, 9)
                    .endInput();
            assertThat(after.windows())
                    .containsExactlyInAnyOrder("s1@0 count=4 min=3.0", "s2@0 count=2 min=5.0", "new@0 count=2 min=7.0");
        }
    }

    @Test
    void aWholeThatIsSavedAnewReplacesTheChangesBeforeIt() throws Exception {
        try (WindowTask before = new WindowTask().start();
                WindowTask after = new WindowTask()) {
            for (int round = 0; round < 2; round++) {
                for (int sensor = 0; sensor < 3000; sensor++) {
                    before.reading("s" + sensor, 1000, 5);
                }
                before.checkpoint();
                before.reading(round == 0 ? "s1" : "s2", 2000, 4).checkpoint();
            }

            after.restore(before.checkpoint())
                    .atOffset(9000)
                    .reading("s1", 4000, 9)
                    .endInput();
            assertThat(after.windows()).containsExactly("s1@0 count=4 min=4.0");
        }
    }

    @Test
    void aVersionFromANewerReleaseIsRefusedWithoutARestart() throws Exception {
        OperatorSubtaskState newer = stateOf("7fffffff");
        try (WindowTask task = new WindowTask(SHAPE)) {
            assertThatThrownBy(() -> task.restore(newer))
                    .isInstanceOf(SuppressRestartsException.class)
                    .cause()
                    .hasMessageContaining("newer release");
        }
    }

    private static String hex(String annotated) {
        return annotated.replaceAll("#.*|\\s", "");
    }

    /** A snapshot with these bytes for the sensor's shard, made without the operator under test. */
    private static OperatorSubtaskState stateOf(String hex) throws Exception {
        try (var harness = plainOperator()) {
            harness.open();
            state(harness.getOperator().getKeyedStateBackend(), KEY_OF_SENSOR)
                    .update(HexFormat.of().parseHex(hex));
            return harness.snapshot(1, 0);
        }
    }

    /** Each key's bytes in the snapshot, read without the operator under test. */
    private static Map<Integer, String> read(OperatorSubtaskState snapshot) throws Exception {
        try (var harness = plainOperator()) {
            harness.initializeState(snapshot);
            harness.open();
            KeyedStateBackend<Integer> backend = harness.getOperator().getKeyedStateBackend();
            List<Integer> keys;
            try (Stream<Integer> all = backend.getKeys("windows", VoidNamespace.INSTANCE)) {
                keys = all.toList();
            }
            Map<Integer, String> values = new HashMap<>();
            for (int key : keys) {
                values.put(key, HexFormat.of().formatHex(state(backend, key).value()));
            }
            return values;
        }
    }

    private static KeyedOneInputStreamOperatorTestHarness<Integer, Integer, Integer> plainOperator() throws Exception {
        return new KeyedOneInputStreamOperatorTestHarness<>(
                new StreamMap<Integer, Integer>(value -> value), value -> value, Types.INT, KEY_GROUPS, 1, 0);
    }

    private static ValueState<byte[]> state(KeyedStateBackend<Integer> backend, int key) throws Exception {
        backend.setCurrentKey(key);
        return backend.getPartitionedState(
                VoidNamespace.INSTANCE,
                VoidNamespaceSerializer.INSTANCE,
                new ValueStateDescriptor<>("windows", PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO));
    }
}
