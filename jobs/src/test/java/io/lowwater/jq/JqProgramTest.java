package io.lowwater.jq;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JqProgramTest {
    @ParameterizedTest
    @CsvSource(delimiter = '@', quoteCharacter = '~', textBlock = """
            {a: .b ]                       @ does not compile as jq, at line 1, column 8
            .a | celsius(.)                @ the function celsius/1, at line 1, column 6, does not exist
            {ts: now}                      @ now/0, at line 1, column 6, would give other records in a replay
            """)
    void aProgramThatCannotRunIsRefusedWithItsPosition(String program, String why) {
        assertThatThrownBy(() -> new JqProgram(program))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(why);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '@', quoteCharacter = '~', textBlock = """
            range(1e15) | empty                                      @ steps
            try (range(1e15) | empty) catch 1                        @ steps
            [range(999)] as $a | $a[] as $x | $a[] as $y | $a[] | empty @ steps
            reduce range(60) as $i ("x"; . + .)                      @ steps
            def f: f; f                                              @ recurses too deeply
            until(false; .)                                          @ recurses too deeply
            """)
    void aRunawayProgramFailsEveryTime(String text, String why) {
        JqProgram program = new JqProgram(text);
        for (int run = 0; run < 2; run++) {
            assertThatThrownBy(() -> outputs(program))
                    .isInstanceOf(JqProgram.Failure.class)
                    .hasMessageContaining(why);
        }
    }

    @Test
    void countingStepsChangesNoResult() {
        assertThat(outputs(new JqProgram(
                        "def twice(f; $n): f * $n; {a: [1, 2]} | .a[] |= twice(. + 1; 2) | del(.a[0]), \"\\($key)!\"")))
                .containsExactly("{\"a\":[6]}", "\"k!\"");
    }

    private static List<String> outputs(JqProgram program) {
        List<String> outputs = new ArrayList<>();
        program.run(
                JsonNodeFactory.instance.nullNode(),
                Map.of("key", JsonNodeFactory.instance.textNode("k")),
                output -> outputs.add(output.toString()));
        return outputs;
    }
}
