package io.lowwater.cli.input;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Reads a file whose every line is one Kafka message, which may follow its key and a separator. */
final class MessageRows implements Row.Rows {
    private final Lines lines;
    private final @Nullable String keySeparator;
    private long line;

    MessageRows(Lines lines, @Nullable String keySeparator) {
        this.lines = lines;
        this.keySeparator = keySeparator;
    }

    @Override
    public @Nullable Row next() throws IOException {
        for (String text = lines.readLine(); text != null; text = lines.readLine()) {
            line++;
            if (text.isBlank()) {
                continue;
            }
            if (keySeparator == null) {
                return new Row.Verbatim(line, text);
            }
            int end = text.indexOf(keySeparator);
            return end < 0
                    ? new Row.Unreadable(line, "the line has no '" + keySeparator + "' after a key")
                    : new Row.Verbatim(line, text.substring(0, end), text.substring(end + keySeparator.length()));
        }
        return null;
    }
}
