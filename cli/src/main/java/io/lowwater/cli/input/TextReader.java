package io.lowwater.cli.input;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.ibm.icu.text.CharsetDetector;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.Charset;
import java.nio.charset.CodingErrorAction;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.avro.util.UtfTextUtils;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Turns bytes into text, unzipping them if need be. ASCII says nothing about an encoding, so ICU is asked
 * where it ends, however deep in the input that is. A stream that pauses is thus never waited for.
 */
final class TextReader extends Reader {
    static final String DAMAGED = "the row has bytes that are not in the file's encoding; see --encoding";

    /** Stands for bytes that the encoding has no character for. Being half a pair, it is in no valid text. */
    private static final char UNDECODABLE = 0xDFFF;

    private static final int BUFFER = 64 << 10;

    private final BufferedInputStream in;
    private final Consumer<String> notes;
    private @Nullable Reader rest;

    TextReader(InputStream raw, @Nullable Charset named, Consumer<String> notes) throws IOException {
        this.notes = notes;
        in = unzipped(new BufferedInputStream(raw, BUFFER));
        byte[] start = peek(in, BUFFER);
        if (new String(start, ISO_8859_1).matches("(?s)(PK\003\004|\320\317\021\340|PAR1).*")) {
            throw new Unclear("it is a workbook, an archive or Parquet; save it as CSV or JSON, gzipped if you like");
        }
        String marked = BOMInputStream.builder()
                .setByteArray(start)
                .setByteOrderMarks(
                        ByteOrderMark.UTF_8,
                        ByteOrderMark.UTF_16LE,
                        ByteOrderMark.UTF_16BE,
                        ByteOrderMark.UTF_32LE,
                        ByteOrderMark.UTF_32BE)
                .get()
                .getBOMCharsetName();
        Charset charset = marked != null ? Charset.forName(marked) : named;
        Charset unicode = UtfTextUtils.detectUtfCharset(start);
        if (charset != null || !unicode.equals(UTF_8)) {
            rest = decoding(in, Objects.requireNonNullElse(charset, unicode));
        }
    }

    /** Whether some of the bytes behind the text did not decode. */
    static boolean isDamaged(String text) {
        return text.indexOf(UNDECODABLE) >= 0 && text.codePoints().anyMatch(c -> c == UNDECODABLE);
    }

    @Override
    public int read(char[] into, int offset, int length) throws IOException {
        if (rest != null) {
            return rest.read(into, offset, length);
        }
        byte[] next = peek(in, Math.min(length, BUFFER));
        for (int i = 0; i < next.length; i++) {
            if (next[i] < 0) {
                rest = decoding(in, detect(peek(in, BUFFER)));
                return rest.read(into, offset, length);
            }
            into[offset + i] = (char) next[i];
        }
        in.skipNBytes(next.length);
        return next.length == 0 && length > 0 ? -1 : next.length;
    }

    @Override
    public boolean ready() throws IOException {
        return rest != null ? rest.ready() : in.available() > 0;
    }

    @Override
    public void close() throws IOException {
        in.close();
    }

    /** ICU tells UTF-8 reliably. Its best guess is of no use, since on rows that are mostly numbers it takes an umlaut for Big5. */
    private Charset detect(byte[] sample) {
        if (Stream.of(new CharsetDetector().setText(sample).detectAll())
                .anyMatch(match -> match.getName().equals(UTF_8.name()))) {
            return UTF_8;
        }
        notes.accept("not UTF-8, so read as Windows-1252; name any other encoding, as in --encoding GBK");
        return Charset.forName("windows-1252");
    }

    private static BufferedInputStream unzipped(BufferedInputStream in) throws IOException {
        byte[] start = peek(in, 2);
        if (!GzipCompressorInputStream.matches(start, start.length)) {
            return in;
        }
        return new BufferedInputStream(
                GzipCompressorInputStream.builder()
                        .setInputStream(in)
                        .setDecompressConcatenated(true)
                        .get(),
                BUFFER);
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
    private static byte[] peek(BufferedInputStream in, int most) throws IOException {
        byte[] bytes = new byte[most];
        in.mark(most);
        int count = in.read(bytes);
        in.reset();
        return Arrays.copyOf(bytes, Math.max(0, count));
    }
}
