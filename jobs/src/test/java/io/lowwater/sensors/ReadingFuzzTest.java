package io.lowwater.sensors;

import static io.lowwater.format.Damage.check;
import static io.lowwater.format.Damage.damage;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lowwater.config.Settings;
import io.lowwater.flink.DecodedBatch;
import io.lowwater.format.DeadLetter;
import io.lowwater.format.Decoding;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.statistics.Statistics;

class ReadingFuzzTest {
    private static final String READING = "{'sensor_id':'a','ts':1547718199,'temperature':-35.8,'x':[1,{'y':null}]}";

    private static final List<Settings> TIMES =
            List.of(Settings.of(Map.of()), Settings.of(Map.of("sensors.time", "ingestion", "sensors.valid.max", "9")));

    private final ReadingDecoder readings = new ReadingDecoder(Settings.of(Map.of()));

    @Property(tries = 30_000, seed = "1")
    void anyDamagedReadingHasAnOutcomeThatCanBeStored(@ForAll long seed) {
        Random random = new Random(seed);
        String sound = List.of(READING, "[" + READING + "," + READING + "]", "a,2019-01-17 09:43:19,35.8")
                .get(random.nextInt(3));
        List<Reading> accepted = check(Decoding.of(readings, damage(sound, random)));
        Statistics.collect(accepted.isEmpty());
        Statistics.coverage(cases -> cases.check(false).count(count -> count > 300));
        for (Reading reading : accepted) {
            LateReading late = new LateReading(reading, 1);
            byte[] message = late.toMessage("t", "p");
            assertThat(Decoding.of(LateReading.decoder("p"), message).records).containsExactly(late);
            check(Decoding.of(LateReading.decoder("p"), damage(new String(message, UTF_8), random)));
        }
    }

    @Property(tries = 50_000, seed = "5")
    void aReadingIsTheSameWhateverTemplateTheOneBeforeLeft(@ForAll long seed) {
        Random random = new Random(seed);
        String sound = List.of(
                        READING,
                        "[{'ts':5,'temperature':0,'unit':'C', 'sensor_id' : 'b' },{'ts':6,'temperature':1}]",
                        "{'sensor_id':'x','sensor_id':'a','ts':1799999999999,'temperature':1.25,'ok':true}")
                .get(random.nextInt(3));
        byte[] next = damage(sound, random);
        Settings settings = TIMES.get(random.nextInt(TIMES.size()));
        ReadingDecoder taught = new ReadingDecoder(settings);
        assertThat(Decoding.of(taught, sound).records).hasSize(1);

        Decoding<Reading> fast = Decoding.of(taught, next);
        Decoding<Reading> plain = Decoding.of(new ReadingDecoder(settings), next);

        assertThat(fast.records).isEqualTo(plain.records);
        boolean matched = taught.match(next, 0, next.length, Decoding.NOW) != null;
        Statistics.collect(matched);
        Statistics.coverage(cases -> cases.check(true).count(count -> count > 300));
        DecodedBatch<PackedReadings> packed = Packing.of(taught, next);
        assertThat(Packing.unpack(packed.records())).isEqualTo(plain.records);
        assertThat(packed.letters()).hasSameSizeAs(plain.letters);
        assertThat(fast.letters.stream().map(DeadLetter::detail).toList())
                .isEqualTo(plain.letters.stream().map(DeadLetter::detail).toList());
    }
}
