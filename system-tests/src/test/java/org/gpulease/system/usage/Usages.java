package org.gpulease.system.usage;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.jr.ob.JSON;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.gpulease.system.harness.TestNode;

/** What {@code gpulease usage --json} prints for an ordinary user. */
record Usages(Map<String, Object> json) {
    static Usages of(TestNode node, String options) throws IOException {
        return new Usages(
                JSON.std.mapFrom(node.bash("gpulease usage --json " + options).succeed()));
    }

    List<Map<?, ?>> rows() {
        return ((List<?>) requireNonNull(json.get("rows")))
                .stream().<Map<?, ?>>map(row -> (Map<?, ?>) row).toList();
    }

    /** One of the total's figures, or -1 if it is unknown. */
    double total(String figure) {
        return ((Map<?, ?>) requireNonNull(json.get("total"))).get(figure) instanceof Number number
                ? number.doubleValue()
                : -1;
    }

    double leasedSeconds() {
        return total("leasedHours") * 3600;
    }
}
