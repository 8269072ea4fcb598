package io.lowwater.cli.input;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One record of a file. */
sealed interface Row {
    /** The line that it starts on, from 1. */
    long line();

    /** Cells under column names. There may be fewer cells than names. */
    record Cells(long line, List<String> names, List<JsonNode> cells) implements Row {
        /** The cell's text. It is empty for a cell that is missing, null, an object or an array. */
        String text(int column) {
            return column >= cells.size() || cells.get(column).isNull()
                    ? ""
                    : cells.get(column).asText();
        }

        /** The text of the cell under this name, which is empty if the row has no such column. */
        String text(String name) {
            return names.contains(name) ? text(names.indexOf(name)) : "";
        }

        boolean isBlank(int column) {
            return text(column).isBlank() && !isContainer(column);
        }

        boolean isText(int column) {
            return column < cells.size() && cells.get(column).isTextual();
        }

        boolean isContainer(int column) {
            return column < cells.size() && cells.get(column).isContainerNode();
        }
    }

    /** Text that goes to the jobs as it stands, with its Kafka key if the file gives one. */
    record Verbatim(long line, @Nullable String key, String text) implements Row {
        Verbatim(long line, String text) {
            this(line, null, text);
        }
    }

    /** Something that cannot be sent. */
    record Unreadable(long line, String why) implements Row {}

    /** A file's rows, one by one. */
    interface Rows {
        /** Null at the end. */
        @Nullable
        Row next() throws IOException;
    }
}
