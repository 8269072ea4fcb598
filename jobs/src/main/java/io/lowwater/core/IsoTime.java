package io.lowwater.core;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.time.Instant;
import java.time.LocalDate;

/** Writes times as {@link Instant#toString} does. Each row on a DWD topic has two, and the JDK's formatter is slow. */
final class IsoTime {
    private static final int DAY = 86_400_000;
    private static final byte[] FORM = "0000-00-00T00:00:00.000Z".getBytes(ISO_8859_1);

    private IsoTime() {}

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
        int zone = time % 1000 == 0 ? 19 : 23;
        text[zone] = 'Z';
        return new String(text, 0, zone + 1, ISO_8859_1);
    }

    private static void twoDigits(byte[] text, int at, int value) {
        text[at] = (byte) ('0' + value / 10);
        text[at + 1] = (byte) ('0' + value % 10);
    }
}
