package io.lowwater.cli.verify.source;

import io.lowwater.config.StreamDeclaration;
import io.lowwater.core.Times;
import io.lowwater.postgres.CopyRows;
import org.jspecify.annotations.Nullable;

/**
 * A source row as the pipeline should have stored it. Its numbers are text, so that {@code NaN} can stand for an unreadable one.
 *
 * @param extra its comparable other fields, as a JSON object
 */
record SourceRow(
        StreamDeclaration stream,
        String orderId,
        String id,
        long ts,
        @Nullable String label,
        @Nullable String quantity,
        @Nullable String amount,
        String extra) {
    static final String COLUMNS = "stream text, order_id text collate \"C\", id text collate \"C\", ts bigint, "
            + "label text, quantity text, amount text, extra jsonb";

    void encode(CopyRows out) {
        out.text(stream.name()).text(orderId).text(id);
        (ts == Times.NONE ? out.nulls(1) : out.bigint(ts))
                .text(label)
                .text(quantity)
                .text(amount)
                .jsonb(extra);
    }

    /** About how many bytes it takes. */
    int size() {
        return orderId.length() + id.length() + (label == null ? 0 : label.length()) + extra.length();
    }
}
