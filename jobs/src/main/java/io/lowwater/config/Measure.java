package io.lowwater.config;

import java.io.Serializable;
import java.util.List;
import java.util.regex.Pattern;

/**
 * One quantity that sensors report, such as humidity.
 *
 * @param fields the fields that may hold its value, of which the first that is present counts
 * @param validMin negative infinity for no limit
 * @param validMax positive infinity for no limit
 */
public record Measure(String name, List<String> fields, double validMin, double validMax) implements Serializable {
    /** The measure of a pipeline that declares none, and the one that {@code sensor_windows} shows. */
    public static final String TEMPERATURE = "temperature";

    public static final String PREFIX = "sensors.measures.";

    /** The most measures of one pipeline. */
    public static final int MOST = 64;

    /** The settings of any measure, as the manual lists them. */
    static final List<Setting<?>> ALL = List.of(field("NAME"), validMin("NAME"), validMax("NAME"));

    private static final Pattern NAME = Pattern.compile("[A-Za-z][\\w-]{0,62}");

    /** The flag {@code --column} takes a measure's name beside these names of other fields. */
    private static final Pattern RESERVED = Pattern.compile("ts|measure|value|method|id|.*_id");

    public Measure {
        if (validMin > validMax) {
            throw new SettingsException(
                    validMin(name).key() + " is above " + validMax(name).key());
        }
    }

    /** Whether a measure may have this name, which is then ASCII that needs no escape in JSON or in an array of PostgreSQL. */
    public static boolean isName(String text) {
        return NAME.matcher(text).matches();
    }

    /** The declared measures, by name. What a declared {@code temperature} leaves unset, it takes from the undeclared one. */
    static List<Measure> declared(SettingValues values, Measure undeclared) {
        List<String> names = values.namesUnder(PREFIX);
        if (names.size() > MOST) {
            throw new SettingsException(
                    "sensors.measures has " + names.size() + " measures; a pipeline takes at most " + MOST);
        }
        if (!names.isEmpty() && !names.contains(TEMPERATURE) && !undeclared.equals(plain(TEMPERATURE))) {
            throw new SettingsException(
                    "sensors.fields.temperature, sensors.valid.min and sensors.valid.max are for the measure temperature, "
                            + "which sensors.measures lacks; declare it too, or move them to " + PREFIX + "NAME");
        }
        return names.stream()
                .map(name -> of(values, name.equals(TEMPERATURE) ? undeclared : plain(name)))
                .toList();
    }

    private static Measure plain(String name) {
        return new Measure(name, List.of(name), Double.NEGATIVE_INFINITY, Double.POSITIVE_INFINITY);
    }

    private static Measure of(SettingValues values, Measure defaults) {
        String name = defaults.name();
        if (!isName(name) || RESERVED.matcher(name).matches()) {
            throw new SettingsException(
                    PREFIX + name + " needs another name: a letter, then up to 62 letters, digits, '_' or '-'. "
                            + "The names ts, id, measure, value and method, and those that end in _id, are taken");
        }
        return new Measure(
                name,
                values.find(field(name)).filter(fields -> !fields.isEmpty()).orElse(defaults.fields()),
                values.find(validMin(name)).orElse(defaults.validMin()),
                values.find(validMax(name)).orElse(defaults.validMax()));
    }

    private static Setting<List<String>> field(String name) {
        return Setting.list(
                PREFIX + name + ".field",
                "Declares a measure, and the field that holds it. Of a list of fields, the first that is present counts. Default: its name.");
    }

    private static Setting<Double> validMin(String name) {
        return Setting.number(PREFIX + name + ".valid.min", "A lower value is a dead letter.");
    }

    private static Setting<Double> validMax(String name) {
        return Setting.number(PREFIX + name + ".valid.max", "A higher value is a dead letter.");
    }
}
