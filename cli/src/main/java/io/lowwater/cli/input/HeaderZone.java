package io.lowwater.cli.input;

import java.time.DateTimeException;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The time zone that a column's name states, as in {@code Time (GMT-05:00)} or {@code timestamp_utc}. */
final class HeaderZone {
    private static final Pattern ZONE = Pattern.compile(
            "(?<![A-Za-z])(?:(?<region>(?:Africa|America|Asia|Atlantic|Australia|Etc|Europe|Indian|Pacific|US)/[\\w/+-]+)"
                    + "|(?:(?i:GMT|UTC) ?|(?<=[(\\[]))(?<sign>[-+\u2212]) ?(?<hours>\\d\\d?)(?::?(?<minutes>\\d\\d))?(?<fraction>[.,]\\d+)?|(?i:GMT|UTC)"
                    + "|(?<abbreviation>(?:[ECMPAN]|A[ECKW]|NZ)[SD]T|[CEWM]ES?T|[BIJKH]ST|(?<=[(\\[])[A-Z]{2,3}T(?=[)\\]])))(?![A-Za-z])");

    private HeaderZone() {}

    static boolean isIn(String text) {
        return ZONE.matcher(text).find();
    }

    static String removeFrom(String name) {
        return ZONE.matcher(name).replaceAll("");
    }

    /** The zone that the name states, or else the configured one. An abbreviation such as CST can mean several zones, so it needs the setting. */
    static ZoneId of(String name, ZoneId configured, Consumer<String> warnings) {
        Matcher zone = ZONE.matcher(name);
        if (!zone.find()) {
            return configured;
        }
        try {
            if (zone.group("region") != null) {
                return ZoneId.of(zone.group("region"));
            }
            if (zone.group("abbreviation") == null && zone.group("fraction") == null) {
                return offset(zone);
            }
        } catch (DateTimeException unknown) {
            return requireConfigured(zone.group(), configured, warnings);
        }
        return requireConfigured(zone.group(), configured, warnings);
    }

    private static ZoneOffset offset(Matcher zone) {
        if (zone.group("sign") == null) {
            return ZoneOffset.UTC;
        }
        int sign = zone.group("sign").equals("+") ? 1 : -1;
        int minutes = zone.group("minutes") == null ? 0 : Integer.parseInt(zone.group("minutes"));
        return ZoneOffset.ofHoursMinutes(sign * Integer.parseInt(zone.group("hours")), sign * minutes);
    }

    private static ZoneId requireConfigured(String stated, ZoneId configured, Consumer<String> warnings) {
        if (configured.getId().equals("UTC")) {
            throw new Unclear(
                    "its header puts the times in '" + stated
                            + "', which does not tell one zone; name it, as in --set time-zone=America/Chicago or --set time-zone=-06:00");
        }
        warnings.accept("the header's zone '" + stated + "' is taken to be " + configured + ", as time-zone says");
        return configured;
    }
}
