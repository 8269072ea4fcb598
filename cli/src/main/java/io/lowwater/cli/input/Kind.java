package io.lowwater.cli.input;

import io.lowwater.config.EpochUnit;
import io.lowwater.config.OrderStream;
import io.lowwater.config.SensorSettings;
import io.lowwater.config.Setting;
import io.lowwater.config.Settings;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The four kinds of record that a file can hold, and what people call their columns. */
public enum Kind {
    READINGS,
    ORDERS,
    LINES,
    PAYMENTS;

    private static final Set<String> TIMES = Set.of(
            "timestamp", "time", "date", "datetime", "eventtime", "epoch", "createtime", "createdat", "timestampms");

    public static Kind of(OrderStream stream) {
        return valueOf(stream.name());
    }

    /** The stream of any kind but readings. */
    public OrderStream stream() {
        return OrderStream.valueOf(name());
    }

    public String topic(Settings settings) {
        return this == READINGS
                ? settings.sensors().topic()
                : settings.orders().stream(stream()).topic();
    }

    @Override
    public String toString() {
        return Setting.word(this);
    }

    /** The standard field names, in the order of a file without a header. */
    List<String> fields() {
        return this == READINGS
                ? List.of("sensor_id", "ts", "temperature")
                : stream().fields();
    }

    /** The field's name in this pipeline's messages. */
    public String inputName(Settings settings, String field) {
        if (this != READINGS) {
            return settings.orders().stream(stream()).fields().getOrDefault(field, field);
        }
        SensorSettings.Fields fields = settings.sensors().fields();
        return List.of(fields.sensorId(), fields.ts(), fields.temperature()).get(fields().indexOf(field));
    }

    EpochUnit epochUnit(Settings settings) {
        return this == READINGS
                ? settings.sensors().epochUnit()
                : settings.orders().epochUnit();
    }

    boolean requires(Settings settings, String field) {
        if (this == READINGS) {
            return field.equals("temperature")
                    || (field.equals("ts") && settings.sensors().time() == SensorSettings.Time.EVENT);
        }
        return List.of("order_id", "ts", stream().idField()).contains(field);
    }

    static boolean isId(String field) {
        return field.endsWith("_id");
    }

    static boolean isNumber(String field) {
        return Set.of("temperature", "quantity", "amount", "total_amount").contains(field);
    }

    /**
     * Other names of a field, in lower case and without separators. An optional field has none: a column that is not
     * plainly it is kept among the other fields.
     */
    Set<String> aliases(String field) {
        return switch (field) {
            case "ts" ->
                this == READINGS
                        ? TIMES
                        : Stream.concat(TIMES.stream(), Stream.of(stream().noun() + "time"))
                                .collect(Collectors.toSet());
            case "sensor_id" ->
                Set.of("id", "sensor", "device", "deviceid", "sensorname", "station", "stationid", "entityid");
            case "temperature" -> Set.of("temp", "value", "reading", "tempc", "temperaturec", "celsius");
            case "order_id" -> this == ORDERS ? Set.of("id", "order") : Set.of("order");
            case "line_id" -> Set.of("id", "line", "itemid", "orderitemid");
            case "payment_id" -> Set.of("id", "payment");
            default -> Set.of();
        };
    }
}
