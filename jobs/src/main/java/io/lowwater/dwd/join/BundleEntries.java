package io.lowwater.dwd.join;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lowwater.core.Position;
import io.lowwater.dwd.rows.StoredRow;
import io.lowwater.dwd.rows.StoredRow.Arrival;
import io.lowwater.flink.BundleByShard;
import io.lowwater.flink.ShardBundle;
import java.nio.ByteBuffer;
import java.util.List;

/** Bundles the rows that one join takes, by the shard of their join key, in a compact form of its own. */
final class BundleEntries extends BundleByShard<List<StoredRow>, Arriving> {
    private static final long serialVersionUID = 1;
    private static final List<Arrival> ARRIVALS = List.of(Arrival.values());

    /** The bytes that an entry takes beside its texts. */
    private static final int FIXED_BYTES = 2 + 3 * Long.BYTES + 6 * Integer.BYTES;

    private final Join join;

    BundleEntries(Join join) {
        this.join = join;
    }

    /** Reads the next entry of a bundle. */
    static Arriving next(ByteBuffer in) {
        return new Arriving(
                ARRIVALS.get(in.get()),
                new Entry(
                        in.get() == 1,
                        new String(bytes(in), UTF_8),
                        new String(bytes(in), UTF_8),
                        in.getLong(),
                        bytes(in)),
                in.getLong(),
                new Position(in.getInt(), in.getInt(), in.getLong(), in.getInt()));
    }

    @Override
    protected void process(List<StoredRow> rows) {
        for (Side side : join.sides()) {
            for (StoredRow row : rows) {
                if (row.stream().equals(side.stream().name())
                        && !side.key(row.row().values()).isEmpty()) {
                    put(Arriving.of(side, row));
                }
            }
        }
    }

    private void put(Arriving arriving) {
        Entry entry = arriving.entry();
        byte[] key = entry.key().getBytes(UTF_8);
        byte[] token = entry.token().getBytes(UTF_8);
        Position at = arriving.position();
        ByteBuffer out = buffer(
                ShardBundle.shardOf(entry.key().hashCode()),
                FIXED_BYTES + key.length + token.length + entry.members().length);
        out.put((byte) ARRIVALS.indexOf(arriving.arrival())).put((byte) (entry.isLeft() ? 1 : 0));
        out.putInt(key.length).put(key).putInt(token.length).put(token).putLong(entry.time());
        out.putInt(entry.members().length).put(entry.members()).putLong(arriving.timestamp());
        out.putInt(at.generation()).putInt(at.partition()).putLong(at.offset()).putInt(at.index());
    }

    private static byte[] bytes(ByteBuffer in) {
        byte[] bytes = new byte[in.getInt()];
        in.get(bytes);
        return bytes;
    }
}
