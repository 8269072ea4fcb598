package io.lowwater.format;

import static io.lowwater.format.Damage.damage;
import static io.lowwater.format.RandomText.digits;
import static io.lowwater.format.RandomText.id;
import static io.lowwater.format.RandomText.number;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.lowwater.config.EpochUnit;
import io.lowwater.core.Times;
import java.math.BigDecimal;
import java.nio.CharBuffer;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Random;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.statistics.Statistics;

class JsonTest {
    private static final ObjectMapper JACKSON =
            new ObjectMapper().enable(JsonGenerator.Feature.WRITE_BIGDECIMAL_AS_PLAIN);

    private static final String DOCUMENT = "{'a':{'b':1.50,'c':[1,{'d':null}]},'a.b':'x','e':{'f':{'g':true},'h':'é'}}";

    @Property(tries = 50_000, seed = "3")
    void aSelectionFindsWhatTheWholeDocumentHoldsAndRefusesTheSameDocuments(@ForAll long seed) {
        String text = new String(damage(DOCUMENT, new Random(seed)), ISO_8859_1);
        List<String> paths = List.of("a.b", "a.c", "e.f.g");
        String whole = outline(JsonSelection.EVERYTHING, text, paths);
        Statistics.collect(whole.startsWith("refused"));
        Statistics.coverage(cases -> cases.check(false).count(count -> count > 1000));
        assertThat(outline(JsonSelection.of(paths), text, paths)).isEqualTo(whole);
    }

    @Example
    void aNumberKeepsItsDigitsAndAnElementOfAnArrayItsText() {
        JsonValue a =
                read(JsonSelection.EVERYTHING, "{\"a\":[ {\"é\": 1.50} , 1e3]}").get("a");
        assertThat(a.members().get(0).get("é").text()).isEqualTo("1.50");
        assertThat(a.members())
                .extracting(element -> new String(element.sourceBytes(), UTF_8))
                .containsExactly("{\"é\": 1.50}", "1e3");
    }

    @Property(tries = 20_000, seed = "4")
    void aJsonNumberGivesWhatItsTextGives(@ForAll long seed) {
        Random random = new Random(seed);
        long digits = random.nextLong() >> random.nextInt(64);
        String number =
                BigDecimal.valueOf(digits, random.nextInt(16)).toPlainString() + (random.nextInt(9) == 0 ? "e1" : "");
        String epoch = Long.toString(Math.floorMod(digits, 1_700_000_000_000_000_000L));
        List<JsonValue> values =
                read(JsonSelection.EVERYTHING, "[" + number + "," + epoch + "]").members();
        Field field = new Field("f", "s");
        Times times = EpochUnit.AUTO.times(ZoneOffset.UTC);

        assertThat(Double.valueOf(field.reading(values.get(0)))).isEqualTo(Double.valueOf(field.reading(number)));
        assertThat(field.decimal(values.get(0))).isEqualTo(field.decimal(number));
        assertThat(field.time(times, values.get(1))).isEqualTo(times.parse(epoch));
    }

    @Property(tries = 5000, seed = "5")
    void anObjectIsWrittenAsJacksonWritesIt(@ForAll long seed) throws Exception {
        Random random = new Random(seed);
        JsonObject ours = new JsonObject();
        ObjectNode plain = JACKSON.createObjectNode();
        for (int i = random.nextInt(30); i > 0; i--) {
            String text = id(random).repeat(random.nextInt(20)) + (char) random.nextInt(0x800);
            long whole = random.nextLong() >> random.nextInt(64);
            BigDecimal decimal = BigDecimal.valueOf(whole, random.nextInt(-3, 12));
            ours.text("é" + i, text)
                    .number("w" + i, whole)
                    .number("d" + i, decimal)
                    .text("n" + i, null);
            plain.put("é" + i, text).put("w" + i, whole).put("d" + i, decimal).putNull("n" + i);
        }

        assertThat(ours.toString()).isEqualTo(JACKSON.writeValueAsString(plain));
    }

    private static JsonValue read(JsonSelection selection, String text) {
        return selection.read(CharBuffer.wrap(text.toCharArray()));
    }

    private static String outline(JsonSelection selection, String text, List<String> paths) {
        try {
            JsonValue document = read(selection, text);
            return paths.stream()
                    .map(path -> outline(document.find(path)))
                    .toList()
                    .toString();
        } catch (Refusal refusal) {
            return "refused: " + refusal.getMessage();
        }
    }

    private static String outline(JsonValue value) {
        return value.name() + " " + value.isString() + " " + value.text()
                + value.members().stream().map(JsonTest::outline).toList();
    }
}
