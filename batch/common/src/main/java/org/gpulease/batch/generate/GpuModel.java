package org.gpulease.batch.generate;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.regex.Pattern;
import org.gpulease.lease.Gpu;

/** A GPU's model as one word, which any batch system takes for a property, feature or type. */
public final class GpuModel {
    private static final Pattern SEPARATOR = Pattern.compile("[^0-9A-Za-z]+");

    /** Brands, form factors and memory, by which nobody asks for a GPU. */
    private static final Pattern NOISE = Pattern.compile(
            "(?i)nvidia|tesla|geforce|quadro|sxm[0-9]*|pcie?|nvl|dgxs|fhhl|[0-9]+gb?|hbm[0-9]*e?|generation|edition|gpu");

    private GpuModel() {}

    /** V100 for a Tesla V100-SXM2-16GB, and GTX1080Ti for a GeForce GTX 1080 Ti. A MIG instance has its card's. */
    public static String of(String name) {
        String word = SEPARATOR
                .splitAsStream(name)
                .takeWhile(part -> !part.equals("MIG"))
                .filter(part -> !NOISE.matcher(part).matches())
                .collect(joining());
        return word.matches("[A-Za-z].*") ? word : "GPU" + word;
    }

    /** Each of their models once, in their order. */
    public static List<String> of(List<Gpu> gpus) {
        return gpus.stream().map(gpu -> of(gpu.name())).distinct().toList();
    }
}
