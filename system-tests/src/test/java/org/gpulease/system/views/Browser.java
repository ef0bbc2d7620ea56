package org.gpulease.system.views;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.gpulease.system.harness.Launch;
import org.gpulease.system.harness.Scratch;
import org.gpulease.system.harness.Tree;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;

/** The system's Chromium, headless. It resolves no name, so it can reach only addresses that a test gives it. */
final class Browser implements AutoCloseable {
    private final Path profile = Scratch.create();
    private final ChromeDriver driver;

    Browser() {
        var options = new ChromeOptions()
                .setBinary(onPath("chromium", "chromium-browser"))
                .addArguments(
                        "--headless",
                        "--disable-gpu",
                        "--disable-quic",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--no-proxy-server",
                        "--disable-dev-shm-usage",
                        "--lang=en-US",
                        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                        "--user-data-dir=" + profile);
        if (Launch.ROOT) {
            options.addArguments("--no-sandbox");
        }
        options.setCapability("goog:loggingPrefs", Map.of(LogType.BROWSER, "ALL"));
        // Given both programs, Selenium downloads neither.
        driver = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(onPath("chromedriver"))
                        .build(),
                options);
    }

    private static File onPath(String... names) {
        return Stream.of(names)
                .flatMap(name -> Stream.of(requireNonNull(System.getenv("PATH")).split(":", -1))
                        .map(dir -> new File(dir, name)))
                .filter(File::canExecute)
                .findFirst()
                .orElseThrow(() -> new AssertionError(names[0] + " is not on PATH; scripts/test installs it"));
    }

    void open(int port) {
        driver.get("about:blank");
        complaints();
        driver.get("http://127.0.0.1:" + port + "/");
    }

    WebElement find(String selector) {
        return driver.findElement(By.cssSelector(selector));
    }

    /** What the expression gives, as text. */
    String evaluate(String expression) {
        return String.valueOf(driver.executeScript("return " + expression));
    }

    /** The text of each visible match, on one line. The page redraws itself, so all are read in one go. */
    List<String> texts(String selector) {
        return evaluate("""
                [...document.querySelectorAll('%s')].filter(one => one.checkVisibility())
                    .map(one => one.innerText.replace(/\\s+/g, ' ')).join('\\n')""".formatted(selector)).lines().toList();
    }

    /** Warnings and errors on its console since the last call: failed loads, script errors and what the CSP blocked. */
    List<String> complaints() {
        return driver.manage().logs().get(LogType.BROWSER).getAll().stream()
                .map(LogEntry::getMessage)
                .toList();
    }

    /** Checks the page wide and narrow, light and dark, and leaves a picture of each in target/. */
    void assertUsableInEveryForm(String name) throws IOException {
        try (InputStream axe = requireNonNull(Browser.class.getResourceAsStream("/axe.min.js"))) {
            driver.executeCdpCommand("Runtime.evaluate", Map.of("expression", new String(axe.readAllBytes(), UTF_8)));
        }
        Set<String> backgrounds = new HashSet<>();
        for (int width : List.of(1280, 320)) {
            for (String scheme : List.of("light", "dark")) {
                driver.executeCdpCommand(
                        "Emulation.setDeviceMetricsOverride",
                        Map.of("width", width, "height", 1400, "deviceScaleFactor", 1, "mobile", false));
                driver.executeCdpCommand(
                        "Emulation.setEmulatedMedia",
                        Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", scheme))));
                String form = name + "-" + width + "-" + scheme;
                Files.write(
                        Tree.SOURCE.resolve("system-tests/target/" + form + ".png"),
                        driver.getScreenshotAs(OutputType.BYTES));
                backgrounds.add(evaluate("getComputedStyle(document.body).backgroundColor"));
                assertThat(evaluate("document.documentElement.scrollWidth <= innerWidth"))
                        .as(form + " fits")
                        .isEqualTo("true");
                assertThat(evaluate("""
                        axe.run({preload: false}).then(found => found.violations
                            .map(fault => fault.id + ': ' + fault.nodes.map(node => node.html + node.failureSummary)).join())""")).as("what axe finds in " + form).isEmpty();
            }
        }
        assertThat(backgrounds).hasSize(2);
    }

    @Override
    public void close() {
        driver.quit();
        Scratch.delete(profile);
    }
}
