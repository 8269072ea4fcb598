package io.lowwater.format;

import java.util.Random;

/** Ids and numbers as senders write them, mostly valid. */
public final class RandomText {
    private RandomText() {}

    public static String id(Random random) {
        String[] pieces = {"a", "b", "sensor_", "1", "~", " ", "é", "\\n", "😀"};
        StringBuilder id = new StringBuilder();
        int kinds = random.nextInt(4) == 0 ? pieces.length : 6;
        for (int i = random.nextInt(12); i > 0; i--) {
            id.append(pieces[random.nextInt(kinds)]);
        }
        return id.toString();
    }

    /** Mostly a valid number, but at times with a leading zero, a bare point or an exponent. */
    public static String number(Random random) {
        int longest = random.nextBoolean() ? 3 : 12;
        return (random.nextInt(4) == 0 ? "-" : "")
                + digits(random, 1 + random.nextInt(longest))
                + (random.nextInt(4) == 0 ? "" : "." + digits(random, random.nextInt(longest)))
                + (random.nextInt(20) == 0 ? "e1" : "");
    }

    public static String digits(Random random, int count) {
        return new String(random.ints(count, '0', '9' + 1).toArray(), 0, count);
    }
}
