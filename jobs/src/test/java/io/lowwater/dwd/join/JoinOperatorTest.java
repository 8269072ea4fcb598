package io.lowwater.dwd.join;

import static io.lowwater.dwd.join.JoinTask.KEY_GROUPS;
import static org.apache.flink.streaming.util.AbstractStreamOperatorTestHarness.repackageState;
import static org.apache.flink.streaming.util.AbstractStreamOperatorTestHarness.repartitionOperatorState;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.dwd.rows.StoredRow.Arrival;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.junit.jupiter.api.Test;

/** The join operator alone. Of two tasks, the first owns the order {@code c} and the second {@code a}. */
class JoinOperatorTest {
    @Test
    void anOrdersPairsWithinOneTickBecomeOneChangeInEitherOrderOfArrival() throws Exception {
        try (JoinTask task = new JoinTask().start()) {
            task.line("a", "x", 5000).order("a", 10_000).line("a", "y", 15_000);
            assertThat(task.changes()).isEmpty();

            assertThat(task.tick().changes()).containsExactly("a first: +order@10000&x@5000 +order@10000&y@15000");
            assertThat(task.line("a", "z", 9000).tick().changes()).containsExactly("a next: +order@10000&z@9000");
            assertThat(task.late()).isEmpty();
        }
    }

    @Test
    void recordsWithoutAPartnerAreSentAtACheckpointAndOnlyOnce() throws Exception {
        try (JoinTask task = new JoinTask().start()) {
            task.order("a", 10_000).line("a", "x", 4999).line("a", "y", 15_001).line("b", "z", 10_000);
            assertThat(task.tick().changes()).isEmpty();

            task.checkpoint();
            assertThat(task.changes()).containsExactly("a first: +order@10000 +x@4999 +y@15001", "b first: +z@10000");
            task.checkpoint();
            assertThat(task.changes()).isEmpty();
        }
    }

    @Test
    void aPartnerAfterACheckpointBuildsOnTheChangeThatWasSent() throws Exception {
        try (JoinTask task = new JoinTask().start()) {
            task.order("a", 10_000).checkpoint();

            assertThat(task.line("a", "x", 11_000).tick().changes())
                    .containsExactly("a first: +order@10000", "a next: +order@10000&x@11000");
        }
    }

    @Test
    void anUnmatchedRowIsHandedOnOnceTheWatermarkHasPassedItsLastPossiblePartner() throws Exception {
        try (JoinTask task = new JoinTask().start().order("a", 10_000)) {
            assertThat(task.watermark(15_000).tick().changes()).isEmpty();
            assertThat(task.watermark(15_001).tick().changes()).containsExactly("a first: +order@10000");
        }
    }

    @Test
    void aTickAnnouncesOnlyANewWatermarkButACheckpointAlwaysDoes() throws Exception {
        try (JoinTask task = new JoinTask().start()) {
            assertThat(task.tick().watermark(7).tick().tick().announced()).containsExactly("7 from 0/1");

            task.checkpoint();
            assertThat(task.announced()).containsExactly("7 from 0/1", "7 from 0/1");
        }
    }

    @Test
    void aRecordBehindTheWatermarkGoesOnlyToTheReconciler() throws Exception {
        try (JoinTask task = new JoinTask().start()) {
            task.order("a", 10_000)
                    .watermark(10_000)
                    .line("a", "x", 9999)
                    .line("a", "y", 10_000)
                    .endInput();

            assertThat(task.changes()).containsExactly("a first: +order@10000&y@10000");
            assertThat(task.late()).containsExactly("a x@9999");
        }
    }

    @Test
    void repeatsUpdatesAndDeletesAreSettledAndSoIsAnyLaterRowOfTheirKey() throws Exception {
        try (JoinTask task = new JoinTask().start()) {
            task.order("a", 10_000)
                    .line("a", "x", 11_000)
                    .watermark(12_000)
                    .send("orders", Arrival.CHANGED, "a", "", 10_000);
            task.send("lines", Arrival.ENDED, "a", "x", 11_000)
                    .line("a", "y", 12_000)
                    .endInput();
            assertThat(task.changes()).containsExactly("a first: +order@10000&x@11000");
            assertThat(task.unsettled()).containsExactly("a order@10000", "a x@11000", "a y@12000");
            assertThat(task.late()).isEmpty();
        }
    }

    @Test
    void theOtherJoinsRecordsOnASharedTopicAreIgnored() throws Exception {
        try (JoinTask task = new JoinTask().start()) {
            task.order("a", 10_000).send("payments", Arrival.NEW, "a", "p", 10_000);
            task.send("payments", Arrival.ENDED, "a", "p", 0).endInput();
            assertThat(task.unsettled()).isEmpty();

            assertThat(task.changes()).containsExactly("a first: +order@10000");
            assertThat(task.late()).isEmpty();
        }
    }

    @Test
    void beyondMaxHeldTheOldestRecordIsSentUnmatchedAndItsPartnerStartsAfresh() throws Exception {
        try (JoinTask task = new JoinTask(2, 0, 1).start()) {
            assertThat(task.order("b", 11_000).order("a", 10_000).tick().changes())
                    .isEmpty();
            assertThat(task.order("c", 12_000).tick().changes()).containsExactly("a first: +order@10000");

            assertThat(task.line("a", "x", 13_000).endInput().changes())
                    .containsExactlyInAnyOrder("a first: +x@13000", "b first: +order@11000", "c first: +order@12000");
            assertThat(task.late()).isEmpty();
        }
    }

    @Test
    void anOrderThatHasLostARecordToMaxHeldIsJoinedAgainInPostgres() throws Exception {
        try (JoinTask task = new JoinTask(2, 0, 1).start()) {
            task.line("a", "x", 9000).order("a", 10_000).line("a", "y", 11_000).tick();

            assertThat(task.line("a", "z", 12_000).tick().changes())
                    .containsExactly("a first: +order@10000&x@9000 +order@10000&y@11000");
            assertThat(task.unsettled()).containsExactly("a z@12000");
        }
    }

    @Test
    void theEndOfInputSendsTheUnmatchedRowsAndLeavesTheWatermarkWhereItWas() throws Exception {
        try (JoinTask task = new JoinTask().start()) {
            task.order("a", 10_000).watermark(8000).endInput();

            assertThat(task.changes()).containsExactly("a first: +order@10000");
            assertThat(task.announced()).containsExactly("8000 from 0/1");
        }
    }

    @Test
    void nothingIsSavedSoARestartedTaskKnowsNeitherRecordsNorWatermark() throws Exception {
        try (JoinTask before = new JoinTask().start();
                JoinTask after = new JoinTask()) {
            OperatorSubtaskState saved =
                    before.order("a", 10_000).watermark(10_000).checkpoint();
            assertThat(saved.getStateSize()).isZero();

            assertThat(after.restore(saved).line("a", "x", 9000).endInput().changes())
                    .containsExactly("a first: +x@9000");
            assertThat(after.late()).isEmpty();
        }
    }

    @Test
    void afterARescaleInEitherDirectionEveryOrderStartsAfresh() throws Exception {
        try (JoinTask before = new JoinTask().start();
                JoinTask first = new JoinTask(null, 0, 2);
                JoinTask second = new JoinTask(null, 1, 2);
                JoinTask after = new JoinTask()) {
            OperatorSubtaskState one =
                    before.order("a", 10_000).order("c", 10_000).checkpoint();
            first.restore(repartitionOperatorState(one, KEY_GROUPS, 1, 2, 0));
            second.restore(repartitionOperatorState(one, KEY_GROUPS, 1, 2, 1));
            OperatorSubtaskState two = repackageState(
                    first.line("c", "x", 11_000).watermark(1).checkpoint(),
                    second.line("a", "y", 11_000).watermark(2).checkpoint());
            after.restore(repartitionOperatorState(two, KEY_GROUPS, 2, 1, 0));

            assertThat(first.changes()).containsExactly("c first: +x@11000");
            assertThat(first.announced()).containsExactly("1 from 0/2");
            assertThat(second.changes()).containsExactly("a first: +y@11000");
            assertThat(second.announced()).containsExactly("2 from 1/2");
            assertThat(after.order("a", 12_000).endInput().changes()).containsExactly("a first: +order@12000");
        }
    }
}
