package io.lowwater.cli.input;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.Charset;
import java.nio.charset.CodingErrorAction;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.jspecify.annotations.Nullable;

/** Turns bytes into text: unzips them, and tells their encoding. */
final class Encodings {
    /** Stands for bytes that the encoding has no character for. Being half a pair, it is in no valid text. */
    static final char UNDECODABLE = 0xDFFF;

    private static final Charset WINDOWS = Charset.forName("windows-1252");
    private static final int BUFFER = 64 << 10;

    /** Western text has its letters beyond ASCII singly, or two within a word. Other scripts come in runs. */
    private static final Pattern OTHER_SCRIPT =
            Pattern.compile("[\\x80-\\xff]{3}|(?<![A-Za-z])[\\x80-\\xff]{2}(?![A-Za-z])|[\\x81\\x8d\\x8f\\x90\\x9d]");

    private Encodings() {}

    static Reader reader(InputStream raw, @Nullable Charset named, Consumer<String> notes) throws IOException {
        BufferedInputStream in = new BufferedInputStream(raw, BUFFER);
        String start = new String(peek(in), ISO_8859_1);
        if (start.startsWith("\037\213")) {
            in = new BufferedInputStream(
                    GzipCompressorInputStream.builder()
                            .setInputStream(in)
                            .setDecompressConcatenated(true)
                            .get(),
                    BUFFER);
            start = new String(peek(in), ISO_8859_1);
        }
        if (start.startsWith("PK\003\004") || start.startsWith("\320\317\021\340") || start.startsWith("PAR1")) {
            throw new Unclear("it is a workbook, an archive or Parquet; save it as CSV or JSON, gzipped if you like");
        }
        Charset charset = byMark(start);
        if (charset == null) {
            charset = named != null ? named : byZeros(start);
        }
        return charset == null ? new AsciiSoFar(in, notes) : decoding(in, charset);
    }

    private static @Nullable Charset byMark(String start) {
        if (start.startsWith("\377\376\0\0") || start.startsWith("\0\0\376\377")) {
            return Charset.forName("UTF-32");
        }
        if (start.startsWith("\377\376") || start.startsWith("\376\377")) {
            return start.charAt(0) == 0xFF ? UTF_16LE : UTF_16BE;
        }
        return start.startsWith("\357\273\277") ? UTF_8 : null;
    }

    private static @Nullable Charset byZeros(String start) {
        if (start.matches("(?s)[^\0]\0[^\0]\0.*")) {
            return UTF_16LE;
        }
        return start.matches("(?s)\0[^\0]\0[^\0].*") ? UTF_16BE : null;
    }

    private static Reader decoding(InputStream in, Charset charset) {
        return new InputStreamReader(
                in,
                charset.newDecoder()
                        .onMalformedInput(CodingErrorAction.REPLACE)
                        .onUnmappableCharacter(CodingErrorAction.REPLACE)
                        .replaceWith(String.valueOf(UNDECODABLE)));
    }

    /** What has arrived, after waiting for at least one byte. */
    private static byte[] peek(BufferedInputStream in) throws IOException {
        byte[] bytes = new byte[BUFFER];
        in.mark(BUFFER);
        int count = in.read(bytes);
        in.reset();
        return Arrays.copyOf(bytes, Math.max(0, count));
    }

    /** Chooses between UTF-8 and Windows-1252 where they first differ, however deep in the input that is. */
    private static final class AsciiSoFar extends Reader {
        private final BufferedInputStream in;
        private final Consumer<String> notes;
        private final byte[] bytes = new byte[BUFFER];
        private @Nullable Reader rest;

        AsciiSoFar(BufferedInputStream in, Consumer<String> notes) {
            this.in = in;
            this.notes = notes;
        }

        @Override
        public int read(char[] into, int offset, int length) throws IOException {
            if (rest != null) {
                return rest.read(into, offset, length);
            }
            in.mark(BUFFER);
            int count = in.read(bytes, 0, Math.min(length, BUFFER));
            int ascii = 0;
            for (; ascii < count && bytes[ascii] >= 0; ascii++) {
                into[offset + ascii] = (char) bytes[ascii];
            }
            if (ascii >= count) {
                return count;
            }
            in.reset();
            in.skipNBytes(ascii);
            rest = decoding(in, choose(ascii == 0 ? ' ' : into[offset + ascii - 1], peek(in)));
            return ascii > 0 ? ascii : rest.read(into, offset, length);
        }

        @Override
        public boolean ready() throws IOException {
            return rest != null ? rest.ready() : in.available() > 0;
        }

        @Override
        public void close() throws IOException {
            in.close();
        }

        private Charset choose(char before, byte[] sample) {
            String text = new String(sample, UTF_8);
            long broken = text.chars().filter(c -> c == 0xFFFD).count();
            long sound = text.chars().filter(c -> c > 0x7F).count() - broken;
            if (broken == 0 || sound > 3 * broken) {
                return UTF_8;
            }
            if (OTHER_SCRIPT.matcher(before + new String(sample, ISO_8859_1)).find()) {
                throw new Unclear("it is neither UTF-8 nor Windows-1252; name its encoding, as in --encoding GBK");
            }
            notes.accept("not UTF-8, so read as Windows-1252; --encoding names another");
            return WINDOWS;
        }
    }
}
