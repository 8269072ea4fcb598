package io.lowwater.config;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Reads and writes the keys under {@code sensors.alerts}. */
final class AlertRules {
    static final String PREFIX = "sensors.alerts.";

    private static final int MOST = 100;
    private static final String NO_MAX_GAP = "none";

    private final Setting<String> measure;
    private final Setting<Double> above;
    private final Setting<Double> below;
    private final Setting<Duration> heldFor;
    private final Setting<Long> maxGap;
    private final Setting<Duration> silentFor;
    private final Setting<List<String>> sensors;
    private final String name;

    private AlertRules(String name) {
        this.name = name;
        String key = PREFIX + name;
        measure = Setting.text(
                key + ".measure", "", "The measure of a threshold rule. Default: the only one, or else `temperature`.");
        above = Setting.number(
                key + ".above", "Declares a threshold rule, which a window breaches if its minimum is above this.");
        below = Setting.number(
                key + ".below", "Declares a threshold rule, which a window breaches if its maximum is below this.");
        heldFor = Setting.duration(
                key + ".for", "0s", "How long a spell of breaching windows must last to be an alert.", 0);
        maxGap = new Setting<>(
                key + ".max-gap",
                NO_MAX_GAP,
                "A longer time between two windows of the measure ends a spell.",
                AlertRules::parseMaxGap);
        silentFor = Setting.duration(
                key + ".silent-for",
                "",
                "Declares a silence rule: a sensor without a window for this long has an alert.",
                1);
        sensors = Setting.list(
                key + ".sensors", "The ids of the rule's sensors, in which `*` stands for any text. Default: all.");
    }

    /** The settings of any rule, as the manual lists them. */
    static List<Setting<?>> all() {
        AlertRules any = new AlertRules("NAME");
        return List.of(any.measure, any.above, any.below, any.heldFor, any.maxGap, any.silentFor, any.sensors);
    }

    /** The declared rules, by name. A threshold rule that names no measure takes the given one. */
    static List<AlertRule> declared(SettingValues values, String usualMeasure) {
        List<String> names = values.namesUnder(PREFIX);
        if (names.size() > MOST) {
            throw new SettingsException(
                    "sensors.alerts has " + names.size() + " rules; a pipeline takes at most " + MOST);
        }
        return names.stream()
                .map(name -> new AlertRules(name).read(values, usualMeasure))
                .toList();
    }

    /** The settings that give the rule. */
    static Map<String, String> asSettings(AlertRule rule) {
        AlertRules keys = new AlertRules(rule.name());
        Map<String, String> settings =
                new TreeMap<>(Map.of(keys.sensors.key(), rule.sensors().text()));
        if (rule instanceof AlertRule.Threshold threshold) {
            settings.put(keys.measure.key(), threshold.measure());
            settings.put(
                    (threshold.above() ? keys.above : keys.below).key(),
                    BigDecimal.valueOf(threshold.limit()).toPlainString());
            settings.put(keys.heldFor.key(), Durations.format(threshold.heldFor()));
            settings.put(keys.maxGap.key(), threshold.hasMaxGap() ? Durations.format(threshold.maxGap()) : NO_MAX_GAP);
        } else if (rule instanceof AlertRule.Silence silence) {
            settings.put(keys.silentFor.key(), Durations.format(silence.silentFor()));
        }
        return settings;
    }

    /** The names of the rules that give {@code max-gap} a value of their own, be it {@code none}. */
    static List<String> settingMaxGap(SettingValues values) {
        return values.namesUnder(PREFIX).stream()
                .filter(name -> values.under(PREFIX + name + ".").containsKey("max-gap"))
                .toList();
    }

    private static long parseMaxGap(String text) {
        if (text.equalsIgnoreCase(NO_MAX_GAP)) {
            return AlertRule.Threshold.NO_MAX_GAP;
        }
        long millis = Durations.parse(text).toMillis();
        Setting.require(millis >= 0, "none, or at least 0s");
        return millis;
    }

    private AlertRule read(SettingValues values, String usualMeasure) {
        String key = PREFIX + name;
        if (!Measure.isName(name)) {
            throw new SettingsException(
                    key + " needs another name: a letter, then up to 62 letters, digits, '_' or '-'");
        }
        if (Stream.of(above, below, silentFor)
                        .filter(kind -> values.find(kind).isPresent())
                        .count()
                != 1) {
            throw new SettingsException(
                    key + " needs exactly one of above, below and silent-for; for two limits, make two rules");
        }
        SensorFilter filter = SensorFilter.of(values.find(sensors).orElse(List.of()));
        if (values.find(silentFor).isPresent()) {
            if (Stream.of("measure", "for", "max-gap").anyMatch(values.under(key + ".")::containsKey)) {
                throw new SettingsException(
                        key
                                + " is a silence rule, which takes only silent-for and sensors: a reading of any measure ends a silence");
            }
            return new AlertRule.Silence(name, filter, values.get(silentFor).toMillis());
        }
        boolean isAbove = values.find(above).isPresent();
        // Adding 0 turns -0 into 0, which is how the limit is stored.
        double limit = values.get(isAbove ? above : below) + 0.0;
        return new AlertRule.Threshold(
                name,
                filter,
                values.find(measure).orElse(usualMeasure),
                isAbove,
                limit,
                values.get(heldFor).toMillis(),
                values.get(maxGap));
    }
}
