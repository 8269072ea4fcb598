package io.lowwater.config;

import java.util.Collection;
import java.util.Comparator;
import java.util.stream.IntStream;

/** Finds the word that a user most likely meant. */
final class Spelling {
    private Spelling() {}

    static String nearest(String typed, Collection<String> valid) {
        return valid.stream()
                .min(Comparator.comparing((String word) -> !word.endsWith("." + typed))
                        .thenComparingInt(word -> edits(typed, word)))
                .orElseThrow();
    }

    private static int edits(String from, String to) {
        int[] row = IntStream.rangeClosed(0, to.length()).toArray();
        for (int i = 0; i < from.length(); i++) {
            int diagonal = row[0]++;
            for (int j = 0; j < to.length(); j++) {
                int replace = diagonal + (from.charAt(i) == to.charAt(j) ? 0 : 1);
                diagonal = row[j + 1];
                row[j + 1] = Math.min(replace, Math.min(row[j], diagonal) + 1);
            }
        }
        return row[to.length()];
    }
}
