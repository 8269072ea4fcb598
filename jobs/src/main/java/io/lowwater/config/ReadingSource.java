package io.lowwater.config;

import java.io.Serializable;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * One topic of readings, and how its messages are read.
 *
 * @param name {@link #UNDECLARED} in a pipeline that declares no sources
 * @param sensors the pipeline's settings under {@code sensors}, with this source's own in their place
 * @param timeZone the zone of its times that are written without one
 */
public record ReadingSource(String name, SensorSettings sensors, ZoneId timeZone) implements Serializable {
    public static final String UNDECLARED = "readings";

    static final String PREFIX = "sensors.sources.";

    private static final String TIME_ZONE = "time-zone";

    /** The settings of any source, as the manual lists them. */
    static final List<Setting<?>> ALL = Stream.of(
                    "topic",
                    "format",
                    "fields.sensor-id",
                    "fields.ts",
                    "fields.temperature",
                    "measures.MEASURE.field",
                    "records",
                    "filter",
                    "epoch-unit",
                    TIME_ZONE,
                    "transform")
            .<Setting<?>>map(key -> Setting.text(
                    PREFIX + "NAME." + key,
                    "",
                    key.equals("topic")
                            ? "Declares a source of readings, and its topic. Default: `sensors.topic`."
                            : "Overrides `" + (key.equals(TIME_ZONE) ? "" : "sensors.") + key.replace("MEASURE", "NAME")
                                    + "` for this source."))
            .toList();

    /** The declared sources, or else the one that {@code sensors} itself describes. */
    static List<ReadingSource> allOf(SettingValues values, SensorSettings common, ZoneId zone) {
        List<String> names = values.namesUnder(PREFIX);
        return names.isEmpty()
                ? List.of(new ReadingSource(UNDECLARED, common, zone))
                : names.stream()
                        .map(name -> declared(name, values, common, zone))
                        .toList();
    }

    public String topic() {
        return sensors.topic();
    }

    private static ReadingSource declared(String name, SettingValues values, SensorSettings common, ZoneId zone) {
        String prefix = PREFIX + name + ".";
        if (!name.matches("[a-z][a-z0-9_-]{0,35}") || name.equals(UNDECLARED)) {
            throw new SettingsException(PREFIX + name
                    + " needs another name: up to 36 lower-case letters, digits, '_' and '-', with a letter first, and not "
                    + UNDECLARED);
        }
        for (String measure : values.namesUnder(prefix + "measures.")) {
            if (!common.devices().declaresMeasures() || !common.measureNames().contains(measure)) {
                throw new SettingsException(prefix + "measures names " + measure
                        + ", which is not declared under sensors.measures; declare it there");
            }
        }
        ZoneId ownZone = values.find(Setting.zone(prefix + TIME_ZONE, "", "")).orElse(zone);
        Map<String, String> merged = new HashMap<>();
        values.under("sensors.").forEach((key, value) -> merged.put("sensors." + key, value));
        if (values.under(prefix).containsKey("fields.temperature")) {
            merged.computeIfPresent(Measure.PREFIX + Measure.TEMPERATURE + ".field", (key, inherited) -> "");
        }
        values.under(prefix)
                .forEach((key, value) ->
                        merged.merge("sensors." + key, value, (inherited, own) -> own.isEmpty() ? inherited : own));
        try {
            return new ReadingSource(name, SensorSettings.of(new SettingValues(merged), zone), ownZone);
        } catch (SettingsException e) {
            // The common settings have passed already, so the fault is in one of the source's own.
            throw new SettingsException(String.valueOf(e.getMessage()).replaceFirst("^sensors\\.", prefix));
        }
    }
}
