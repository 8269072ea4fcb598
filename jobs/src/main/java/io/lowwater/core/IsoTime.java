package io.lowwater.core;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import org.jspecify.annotations.Nullable;

/** Writes and reads times in ISO-8601 by hand, where every record has one and the JDK's formatter is too slow. */
final class IsoTime {
    private static final int DAY = 86_400_000;
    private static final int SECONDS_END = 19;
    private static final byte[] FORM = "0000-00-00T00:00:00.000Z".getBytes(ISO_8859_1);

    private IsoTime() {}

    /** The time as {@link Instant#toString} writes it. */
    static String of(long millis) {
        LocalDate date = LocalDate.ofEpochDay(Math.floorDiv(millis, DAY));
        if (date.getYear() < 0 || date.getYear() > 9999) {
            return Instant.ofEpochMilli(millis).toString();
        }
        int time = Math.floorMod(millis, DAY);
        byte[] text = FORM.clone();
        twoDigits(text, 0, date.getYear() / 100);
        twoDigits(text, 2, date.getYear() % 100);
        twoDigits(text, 5, date.getMonthValue());
        twoDigits(text, 8, date.getDayOfMonth());
        twoDigits(text, 11, time / 3_600_000);
        twoDigits(text, 14, time / 60_000 % 60);
        twoDigits(text, 17, time / 1000 % 60);
        twoDigits(text, 20, time % 1000 / 10);
        text[22] = (byte) ('0' + time % 10);
        int zone = time % 1000 == 0 ? SECONDS_END : 23;
        text[zone] = 'Z';
        return new String(text, 0, zone + 1, ISO_8859_1);
    }

    /** Reads a time such as {@code 2024-05-01T12:30:00.5Z} or {@code 2024-05-01T12:30:00+08:00}. Any other text gives {@link Times#NONE}. */
    static long parse(byte[] text, int from, int to) {
        if (to - from <= SECONDS_END) {
            return Times.NONE;
        }
        for (int i = 0; i < SECONDS_END; i++) {
            if (FORM[i] == '0' ? !isDigit(text[from + i]) : text[from + i] != FORM[i]) {
                return Times.NONE;
            }
        }
        int at = from + SECONDS_END;
        int millis = 0;
        if (text[at] == '.' && at + 1 < to && isDigit(text[at + 1])) {
            at++;
            for (int weight = 100; at < to && isDigit(text[at]); at++, weight /= 10) {
                millis += weight * (text[at] - '0');
            }
        }
        try {
            ZoneOffset offset = offset(text, at, to);
            return offset == null
                    ? Times.NONE
                    : millis
                            + 1000
                                    * LocalDateTime.of(
                                                    100 * number(text, from) + number(text, from + 2),
                                                    number(text, from + 5),
                                                    number(text, from + 8),
                                                    number(text, from + 11),
                                                    number(text, from + 14),
                                                    number(text, from + 17))
                                            .toEpochSecond(offset);
        } catch (DateTimeException doesNotExist) {
            return Times.NONE;
        }
    }

    private static @Nullable ZoneOffset offset(byte[] text, int from, int to) {
        if (to - from == 1 && text[from] == 'Z') {
            return ZoneOffset.UTC;
        }
        if (to - from != 6
                || (text[from] != '+' && text[from] != '-')
                || text[from + 3] != ':'
                || !isDigit(text[from + 1])
                || !isDigit(text[from + 2])
                || !isDigit(text[from + 4])
                || !isDigit(text[from + 5])) {
            return null;
        }
        int sign = text[from] == '-' ? -1 : 1;
        return ZoneOffset.ofHoursMinutes(sign * number(text, from + 1), sign * number(text, from + 4));
    }

    private static boolean isDigit(byte character) {
        return character >= '0' && character <= '9';
    }

    /** The number that two digits make. */
    private static int number(byte[] text, int at) {
        return 10 * (text[at] - '0') + (text[at + 1] - '0');
    }

    private static void twoDigits(byte[] text, int at, int value) {
        text[at] = (byte) ('0' + value / 10);
        text[at + 1] = (byte) ('0' + value % 10);
    }
}
