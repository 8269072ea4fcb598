package io.lowwater.config;

import java.io.Serializable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The settings of the orders job that hold for all its streams and joins. {@link DwdSettings} has those.
 *
 * @param cdcTopic the one topic of all streams, if they share one
 * @param decimalScale the scale of the amounts that Debezium sends without a schema, if known
 * @param maxHeld null for as many as a share of the heap takes
 */
public record OrderSettings(
        Format format,
        @Nullable String cdcTopic,
        @Nullable Integer decimalScale,
        EpochUnit epochUnit,
        String lateTopic,
        Duration watermarkDelay,
        @Nullable Integer maxHeld,
        JoinSettings.Type joinType,
        Decimals decimals)
        implements Serializable {

    /** Plain records, or the change data of one of three tools. */
    public enum Format {
        JSON,
        MAXWELL,
        CANAL,
        DEBEZIUM
    }

    /** How text from Debezium is read as a number, where no schema says. */
    public enum Decimals {
        /** By its form. Text that fits both other ways is refused. */
        AUTO,
        PLAIN,
        BASE64
    }

    private static final Setting<Format> FORMAT = Setting.choice(
            "orders.format", Format.JSON, "`json`, or the change data of `maxwell`, `canal` or `debezium`.");
    private static final Setting<String> CDC_TOPIC =
            Setting.topic("orders.cdc.topic", "", "The one topic that carries all tables' changes.");
    private static final Setting<Integer> DECIMAL_SCALE = Setting.integer(
            "orders.cdc.decimal-scale",
            "",
            "The scale of the amounts that Debezium sends in base64 without a schema.",
            0,
            30);
    private static final Setting<Decimals> DECIMALS = Setting.choice(
            "orders.cdc.decimals",
            Decimals.AUTO,
            "Whether Debezium's numbers in text without a schema are `plain` or `base64`. `auto` refuses text that could be either.");
    private static final Setting<EpochUnit> EPOCH_UNIT = EpochUnit.setting("orders.epoch-unit");
    private static final Setting<String> LATE_TOPIC = Setting.topic(
            "orders.late-topic", "orders-late", "The topic of the records that come behind a join's watermark.");
    private static final Setting<Duration> DELAY = Setting.duration(
            "orders.watermark.delay", "2s", "How far each input's watermark trails the greatest time seen.", 0);
    private static final Setting<JoinSettings.Type> JOIN_TYPE = Setting.choice(
            "orders.join-type",
            JoinSettings.Type.INNER,
            "What the DWD topics carry: `inner`, `left`, `right` or `full`.");
    private static final Setting<Integer> MAX_HELD = Setting.integer(
            "orders.max-held",
            "",
            "The most records that one task of a join keeps in memory. Unless it is set, the tasks share a quarter of the "
                    + "heap. Partners of older records are joined in PostgreSQL.",
            1,
            Integer.MAX_VALUE);

    static final List<Setting<?>> ALL = all();

    public OrderSettings {
        if (cdcTopic != null && format == Format.JSON) {
            throw new SettingsException(
                    CDC_TOPIC.key() + " is set, so " + FORMAT.key() + " must be maxwell, canal or debezium");
        }
    }

    static OrderSettings of(SettingValues values) {
        String cdcTopic = values.find(CDC_TOPIC).orElse(null);
        return new OrderSettings(
                values.get(FORMAT),
                cdcTopic,
                values.find(DECIMAL_SCALE).orElse(null),
                values.get(EPOCH_UNIT),
                values.get(LATE_TOPIC),
                values.get(DELAY),
                values.find(MAX_HELD).orElse(null),
                values.get(JOIN_TYPE),
                values.get(DECIMALS));
    }

    private static List<Setting<?>> all() {
        List<Setting<?>> all = new ArrayList<>(List.of(
                FORMAT, CDC_TOPIC, DECIMALS, DECIMAL_SCALE, EPOCH_UNIT, LATE_TOPIC, DELAY, JOIN_TYPE, MAX_HELD));
        for (StreamDeclaration stream : StreamDeclaration.BUILT_IN) {
            all.addAll(new StreamKeys(stream).all());
            if (!stream.equals(StreamDeclaration.ORDERS)) {
                all.addAll(JoinKeys.ofBuiltIn(stream));
            }
        }
        return List.copyOf(all);
    }
}
