package io.lowwater.dwd.join;

import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.config.Settings;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The messages that settling a key sends. A line pairs with an order up to 5 s either side of it. */
class KeyRowsTest {
    private final List<String> sent = new ArrayList<>();

    @Test
    void aPartnerWithdrawsTheUnmatchedRowInEitherOrderOfArrival() throws SQLException {
        for (boolean isLeft : List.of(true, false)) {
            KeyRows rows = rows("orders.join-type", "full", order(10_000), line("x", 11_000));
            rows.touch(isLeft ? order(10_000) : line("x", 11_000));
            publish(rows, 99_000);
            assertThat(sent).containsExactlyInAnyOrder("+o:x", "-o:none:", "-none:x");
        }
    }

    @Test
    void anUnmatchedRowIsSentOnceTheWatermarkHasPassedItsLastPossiblePartner() throws SQLException {
        KeyRows rows = rows("orders.join-type", "left", order(10_000));
        assertThat(publish(rows, 15_000).due()).isEqualTo(15_000);
        assertThat(sent).isEmpty();
        assertThat(publish(rows, 15_001).due()).isEqualTo(KeyChange.NOTHING_DUE);
        assertThat(sent).containsExactly("+o:none:");
    }

    @Test
    void aSourceRowOutsideTheBoundsTakesBackThePairThatItsEarlierVersionMayHaveHad() throws SQLException {
        KeyRows rows = rows(
                "orders.format", "maxwell", order(10_000), line("x", 15_001), line("y", 15_000), line("z", 15_000));
        rows.touch(line("x", 15_001));
        rows.touch(line("y", 15_000));
        publish(rows, 0);
        assertThat(sent).containsExactlyInAnyOrder("-o:x", "+o:y");
    }

    @Test
    void aRowThatHasDepartedGetsATombstoneForEachPair() throws SQLException {
        KeyRows rows = rows("orders.join-type", "inner", line("x", 11_000), line("y", 11_000));
        rows.touch(order(10_000));
        publish(rows, 0);
        assertThat(sent).containsExactlyInAnyOrder("-o:x", "-o:y");
    }

    private KeyTable.Published publish(KeyRows rows, long watermark) throws SQLException {
        sent.clear();
        return rows.publish(
                KeyTable.Published.NOTHING,
                watermark,
                false,
                (pairId, left, right) -> sent.add((left == null && right == null ? "-" : "+") + pairId));
    }

    private static KeyRows rows(String key, String value, Entry... stored) {
        Settings settings = Settings.of(Map.of(key, value, "orders.lines.lower", "-5s", "orders.lines.upper", "5s"));
        KeyRows rows = new KeyRows(Join.all(settings.dwd()).get(0), "a");
        Stream.of(stored).forEach(row -> rows.add(new SideRows.Loaded(row, null)));
        return rows;
    }

    private static Entry order(long time) {
        return new Entry(true, "a", "o", time, new byte[0]);
    }

    private static Entry line(String id, long time) {
        return new Entry(false, "a", id, time, new byte[0]);
    }
}
