package dev.stoker.e2e.dashboard;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.microsoft.playwright.Browser;
import com.microsoft.playwright.BrowserContext;
import com.microsoft.playwright.BrowserType;
import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Playwright;
import com.microsoft.playwright.options.ColorScheme;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.StandInGpus;
import dev.stoker.e2e.support.Web;
import dev.stoker.json.Json;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Processes;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The page in the Chromium that is on the PATH. Every test also fails on a script error or a request to elsewhere. */
class WebPageIT {
    private static final String HOSTILE = "<img src=x onerror=document.title='hit'><b id=hit>&amp;</b></script>";
    private static final List<String> QUIET = List.of(
            "--disable-gpu",
            "--disable-quic",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync");

    private static Playwright playwright;
    private static Browser browser;

    private final Sandbox box = new Sandbox();
    private final List<String> complaints = new CopyOnWriteArrayList<>();
    private Page page;

    @BeforeAll
    static void launch() {
        Optional<Path> chromium = OsPaths.program("chromium", System.getenv(), Path.of("/"));
        assumeTrue(chromium.isPresent(), "chromium is not installed");
        playwright = Playwright.create(
                new Playwright.CreateOptions().setEnv(Map.of("PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD", "1")));
        browser = playwright
                .chromium()
                .launch(new BrowserType.LaunchOptions()
                        .setExecutablePath(chromium.get())
                        .setArgs(QUIET));
    }

    @AfterAll
    static void quit() {
        if (playwright != null) {
            playwright.close();
        }
    }

    @AfterEach
    void close() {
        try (box) {
            browser.contexts().forEach(BrowserContext::close);
        }
        assertThat(complaints).isEmpty();
    }

    private void open(Web web, String address, Browser.NewContextOptions options) {
        page = browser.newContext(options).newPage();
        page.setDefaultTimeout(90_000);
        page.onPageError(complaints::add);
        page.onConsoleMessage(message -> {
            if (message.type().equals("error") && !message.text().startsWith("Failed to load resource")) {
                complaints.add(message.text());
            }
        });
        page.onRequest(request -> {
            if (!request.url().startsWith("http://127.0.0.1:" + web.port() + "/")) {
                complaints.add("asked for " + request.url());
            }
        });
        page.navigate(address);
    }

    private void open(Web web) {
        open(web, web.address(), new Browser.NewContextOptions());
    }

    private void await(String selector, String text) {
        Sandbox.until(() -> assertThat(String.join("\n", page.locator(selector).allTextContents()))
                .contains(text));
    }

    private void awaitColumn(int column, String... cells) {
        Sandbox.until(() -> assertThat(
                        page.locator("#results td:nth-child(" + column + ")").allTextContents())
                .containsExactly(cells));
    }

    @Test
    void aSweepIsFollowedSortedCancelledAndRetriedWithoutAReload() {
        Web web = Web.start(box);
        open(web);
        await("#jobs", "No jobs yet");
        web.submit(new Json()
                .put("name", "sweep")
                .put("ids", "A")
                .put("params", new Json().put("n", List.of(10, 2, 9)))
                .put(
                        "command",
                        "echo acc=$((20 - {n})); [ {n} = 9 ] || exit 0; printf '1%%\\r\\e[1m50%%\\r'; "
                                + Sandbox.gate("more") + "; echo 100%; " + Sandbox.gate("go")));
        await("#jobs", "2 / 3");
        await("#timeline-note", "3 attempts");
        await("#gpus", "held");

        page.click("#results th :text-is('n')");
        awaitColumn(3, "2", "9", "10");
        page.click("#results th :text-is('n')");
        awaitColumn(3, "10", "9", "2");
        page.fill("#metric input", "acc=acc=(\\d+)");
        page.click("#metric button");
        page.click("#results th :text-is('acc')");
        awaitColumn(4, "10", "11", "18");

        Locator timeline = page.locator("#timeline");
        timeline.click(new Locator.ClickOptions().setPosition(timeline.boundingBox().width - 38, 10));
        await("#task-title", "Task 1.2");
        await("#log", "acc=11\n50%");
        box.open("more");
        await("#log", "acc=11\n100%\n");

        page.click("#task-actions :text('Cancel')");
        page.click("#confirm-yes");
        await("#task-actions", "cancelled");
        page.keyboard().press("Escape");
        box.open("go");
        page.click("#jobs :text('Retry')");
        await("#jobs", "3 succeeded");
        await("#timeline-note", "4 attempts");
    }

    @Test
    void namesCommandsAndLogsStayTextAndFitAPhone() {
        box.environment.put("SECRET", "hunter2");
        Web web = Web.start(box);
        String wide = HOSTILE + "w".repeat(300);
        web.submit(new Json()
                .put("name", wide)
                .put("gpus_per_task", 0)
                .put("command", List.of("echo", "{p}"))
                .put("params", new Json().put("p", List.of(wide))));
        web.send(
                        "POST /api/reservations",
                        new Json().put("ids", "A").put("note", wide).toString())
                .json(201);
        open(
                web,
                web.address(),
                new Browser.NewContextOptions()
                        .setViewportSize(360, 740)
                        .setHasTouch(true)
                        .setColorScheme(ColorScheme.DARK));

        for (String part : List.of("#jobs", "#gpus", "#results", "#results-title", "#timeline-key")) {
            await(part, HOSTILE);
        }
        assertThat(page.evaluate("document.documentElement.scrollWidth")).isEqualTo(360);
        page.tap("#results td button");
        await("#log", wide);
        await("#task-facts", "<b id=hit>&amp;</b>");
        assertThat(page.evaluate("document.getElementById('task').scrollWidth <= 360"))
                .isEqualTo(true);
        assertThat(page.locator("#hit, img[src=x]").count()).isZero();
        assertThat(page.title()).startsWith("Stoker");
        assertThat(page.content()).doesNotContain("hunter2");

        page.keyboard().press("Escape");
        String background = "getComputedStyle(document.body).backgroundColor";
        assertThat(page.evaluate(background)).isEqualTo("rgb(13, 16, 22)");
        page.tap("#theme");
        assertThat(page.evaluate(background)).isEqualTo("rgb(244, 245, 247)");
    }

    @Test
    void gpusAreChartedReservedAndReleased() {
        StandInGpus gpus = new StandInGpus(box, StandInGpus.Driver.NVML, 2);
        gpus.set("0/gpm", 12);
        gpus.outsider(0, 4096, 40);
        open(Web.start(box));

        page.click("#reserve");
        page.fill("[name=for]", "soon");
        page.click("#reservation .primary");
        await("#reservation-error", "not a duration");
        page.fill("[name=for]", "2h");
        page.fill("[name=note]", "thesis");
        page.click("#reservation .primary");
        await("[data-gpu='1']", "thesis, until");
        page.click("[data-gpu='1'] :text('Release')");
        await("[data-gpu='1']", "free");
        await("#utilisation .key", "mean 20%#0 40%#1 0%");
        await("#busy-sms .key", "mean 12%");
        await("#tiles", "SMs 12%");
        await("[data-gpu='1'] [title='Busy SMs']", "–");
        await("#memory .key", "#0 4G");
        await("#timeline-key", "someone else");
    }

    @Test
    void thePageSaysWhenItLacksTheTokenOrTheServer() {
        Web web = Web.start(box);
        open(web, web.address().replaceFirst("#.*", ""), new Browser.NewContextOptions());
        page.locator("#locked").waitFor();

        page.navigate(web.address());
        page.locator("#jobs .empty").waitFor();
        assertThat(page.url()).doesNotContain(web.token());
        assertThat(page.context().cookies()).isEmpty();
        page.reload();
        await("#link", "live");

        web.process().signal(Processes.TERM);
        await("#link", "offline");
    }
}
