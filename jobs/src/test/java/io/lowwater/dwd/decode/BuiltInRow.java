package io.lowwater.dwd.decode;

import io.lowwater.config.Settings;
import io.lowwater.core.Position;
import io.lowwater.dwd.rows.LogPlace;
import io.lowwater.dwd.rows.StreamLayout;
import io.lowwater.dwd.rows.Values;
import java.util.HashMap;
import java.util.Map;

/** The cells of a built-in stream's row, by their names. */
public record BuiltInRow(
        String orderId, String id, long ts, String quantity, String amount, String extra, Position position) {
    public static BuiltInRow of(Settings settings, String stream, Values values, LogPlace place) {
        StreamLayout layout = StreamLayout.of(settings.dwd(), settings.dwd().stream(stream));
        Map<String, String> cells = new HashMap<>();
        for (int cell = 0; cell < values.cells().length; cell++) {
            cells.put(layout.columns().get(cell).name(), values.cells()[cell]);
        }
        return new BuiltInRow(
                values.firstId(),
                layout.secondId(values),
                layout.time(values),
                cells.get("quantity"),
                cells.get(layout.stream().declaration().amountField()),
                cells.get("extra"),
                place.position());
    }
}
