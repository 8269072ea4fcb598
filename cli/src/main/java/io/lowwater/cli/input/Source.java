package io.lowwater.cli.input;

import io.lowwater.LowwaterException;
import io.lowwater.cli.term.Progress;
import io.lowwater.config.SettingsException;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.apache.commons.io.input.CloseShieldInputStream;
import org.jspecify.annotations.Nullable;

/**
 * A file, standard input or a socket.
 *
 * @param stem the id of its sensor, if it has no column for one
 * @param size in bytes, or {@link Progress#UNKNOWN} for a stream that may pause
 */
public record Source(String name, String stem, InputStream bytes, long size) {

    /** Opens the file; standard input for none, or for {@code -}. */
    public static Source file(@Nullable Path file) {
        if (file == null || file.toString().equals("-")) {
            return new Source("standard input", "sensor", CloseShieldInputStream.wrap(System.in), Progress.UNKNOWN);
        }
        if (Files.isDirectory(file)) {
            throw new LowwaterException(file + " is a folder; name a file");
        }
        try {
            String stem = file.getFileName().toString().replaceFirst("(?i)(?<=.)(\\.[^.]+)?(\\.gz)?$", "");
            if (Files.isRegularFile(file)) {
                return new Source(file.toString(), stem, Files.newInputStream(file), Files.size(file));
            }
            // A channel cannot tell how much a pipe holds.
            InputStream pipe = Files.exists(file) ? new FileInputStream(file.toFile()) : Files.newInputStream(file);
            return new Source(file.toString(), stem, pipe, Progress.UNKNOWN);
        } catch (NoSuchFileException e) {
            throw new LowwaterException("there is no file " + file, e);
        } catch (AccessDeniedException e) {
            throw new LowwaterException("no permission to read " + file, e);
        } catch (IOException e) {
            throw new LowwaterException("cannot read " + file + ": " + e.getMessage(), e);
        }
    }

    /** Connects to a listener such as {@code nc -lk 7777}. */
    public static Source socket(String address) {
        int colon = address.lastIndexOf(':');
        if (!address.matches(".+:\\d{1,5}") || Integer.parseInt(address.substring(colon + 1)) > 0xFFFF) {
            throw new SettingsException("--socket takes HOST:PORT, not " + address);
        }
        int port = Integer.parseInt(address.substring(colon + 1));
        try {
            InputStream bytes = new Socket(address.substring(0, colon), port).getInputStream();
            return new Source(address, "sensor", bytes, Progress.UNKNOWN);
        } catch (IOException e) {
            throw new LowwaterException("cannot connect to " + address + "; listen there first: nc -lk " + port, e);
        }
    }

    boolean mayPause() {
        return size == Progress.UNKNOWN;
    }

    /** A file's bytes from its start once more. A stream cannot give them again, and so gives none. */
    InputStream again() throws IOException {
        return mayPause() ? InputStream.nullInputStream() : Files.newInputStream(Path.of(name));
    }
}
