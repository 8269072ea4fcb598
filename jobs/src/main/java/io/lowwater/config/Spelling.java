package io.lowwater.config;

import java.util.Collection;
import java.util.Comparator;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** Finds the word that a user most likely meant. */
public final class Spelling {
    private Spelling() {}

    public static String nearest(String typed, Collection<String> valid) {
        return valid.stream()
                .min(Comparator.comparing((String word) -> !word.endsWith("." + typed))
                        .thenComparingInt(
                                word -> LevenshteinDistance.getDefaultInstance().apply(typed, word)))
                .orElseThrow();
    }
}
