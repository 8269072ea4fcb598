package io.lowwater.dwd.join;

import io.lowwater.config.DwdSettings;
import io.lowwater.config.JoinSettings;
import io.lowwater.core.Limits;
import io.lowwater.core.Times;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.format.JsonObject;
import java.io.Serializable;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The one description of a join: its two sides, which rows pair, and the form of its messages. */
public record Join(JoinSettings settings, Side left, Side right) implements Serializable {
    /** Every watermark is at least this, even before there is one. */
    static final long LEAST_WATERMARK = Limits.EARLIEST_TIME;

    public static Join of(DwdSettings dwd, JoinSettings settings) {
        return new Join(settings, Side.of(dwd, settings, settings.left()), Side.of(dwd, settings, settings.right()));
    }

    public static List<Join> all(DwdSettings dwd) {
        return dwd.joins().stream().map(join -> of(dwd, join)).toList();
    }

    /** Its name among the stored watermarks, in its operators' uids and in late messages. */
    public String name() {
        return settings.name();
    }

    public List<Side> sides() {
        return List.of(left, right);
    }

    public Side side(boolean isLeft) {
        return isLeft ? left : right;
    }

    public String outerView() {
        return settings.relation() + "_outer";
    }

    public KeyTable keys() {
        return new KeyTable(settings.relation());
    }

    /** What users see of a join key: null for a row that has none. */
    public static @Nullable String shownKey(String key) {
        return key.startsWith(StreamLayout.NO_KEY) ? null : key;
    }

    /** Whether two rows of one key, from opposite sides, are within the bounds. A row without a time pairs only where there are none. */
    public boolean pairs(Entry one, Entry other) {
        return !settings.hasBound()
                || (one.time() != Times.NONE
                        && other.time() != Times.NONE
                        && other.time() >= earliestPartner(one)
                        && other.time() <= latestPartner(one));
    }

    public long earliestPartner(Entry entry) {
        return entry.time() + (entry.isLeft() ? settings.lower() : -settings.upper());
    }

    public long latestPartner(Entry entry) {
        return entry.time() + (entry.isLeft() ? settings.upper() : -settings.lower());
    }

    /** Once the watermark has passed this time, an unmatched row counts as having no partner. One without a time does not wait. */
    public long due(Entry entry) {
        return Math.max(LEAST_WATERMARK - 1, entry.time() + settings.patience(entry.isLeft()));
    }

    /** Whether the topic gets a null-padded message for an unmatched row of this side, once that is due. */
    public boolean pads(boolean isLeft) {
        return settings.type().padsSide(isLeft);
    }

    /** The {@code pair_id} of two tokens, of which a missing one is null. */
    public static String pairId(@Nullable String left, @Nullable String right) {
        return (left == null ? Side.missing(true) : left) + ":" + (right == null ? Side.missing(false) : right);
    }

    /** A message's Kafka key. Neither field is ever null, so together they can be a primary key in Flink SQL. */
    byte[] messageKey(String key, String pairId) {
        return new JsonObject()
                .text(settings.keyColumn(), Objects.requireNonNullElse(shownKey(key), ""))
                .text("pair_id", pairId)
                .bytes();
    }

    /** The join key of a message, given the two fields of its Kafka key. A row without a join key has empty text there. */
    public static String keyOfMessage(String shownKey, String pairId) {
        return shownKey.isEmpty()
                ? StreamLayout.NO_KEY + pairId.replaceFirst("(?s)^(?:none:)?([^:]*):.*", "$1")
                : shownKey;
    }

    /** The value of the message for a pair or, with one side null, for an unmatched row. */
    public byte[] message(String key, String pairId, @Nullable Entry leftRow, @Nullable Entry rightRow) {
        return addColumns(
                        new JsonObject()
                                .text(settings.keyColumn(), shownKey(key))
                                .text("pair_id", pairId),
                        leftRow,
                        rightRow)
                .bytes();
    }

    public JsonObject addColumns(JsonObject json, @Nullable Entry leftRow, @Nullable Entry rightRow) {
        return json.addMembers(leftRow == null ? left.members(null) : leftRow.members())
                .addMembers(rightRow == null ? right.members(null) : rightRow.members());
    }
}
