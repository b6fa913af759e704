package dev.stoker.e2e.dashboard;

import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.Browser;
import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.options.BoundingBox;
import com.microsoft.playwright.options.ColorScheme;
import dev.stoker.e2e.support.Sandbox;
import dev.stoker.e2e.support.StandInGpus;
import dev.stoker.e2e.support.Started;
import dev.stoker.e2e.support.Web;
import dev.stoker.json.Json;
import dev.stoker.os.Processes;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The page in a real browser. Each test covers much, since each costs a server and an agent. */
class WebPageIT {
    private static final int STOP = 19;
    private static final String HOSTILE = "<img src=x onerror=document.title='hit'><b id=hit>&amp;</b></script>";

    @RegisterExtension
    static final Chromium CHROMIUM = new Chromium();

    private final Sandbox box = new Sandbox();
    private Page page;

    @AfterEach
    void close() {
        box.close();
    }

    private void open(Web web, Browser.NewContextOptions options) {
        page = CHROMIUM.tab(web, options);
        page.navigate(web.address());
    }

    private void open(Web web) {
        open(web, new Browser.NewContextOptions());
    }

    private static Json onCpu(String name, String command) {
        return new Json().put("name", name).put("gpus_per_task", 0).put("command", command);
    }

    private static Duration reservedFor(Web web) {
        Json held = web.list("/api/gpus", "gpus")
                .getLast()
                .objects("holders", holder -> holder)
                .getFirst();
        return Duration.between(Instant.parse(held.string("since")), Instant.parse(held.string("until")));
    }

    private void awaitCount(String selector, int count) {
        Sandbox.until(
                () -> assertThat(page.locator(selector).count()).as(selector).isEqualTo(count));
    }

    private List<?> attributes(String selector, String name) {
        return (List<?>)
                page.locator(selector).evaluateAll("(all, name) => all.map((each) => each.getAttribute(name))", name);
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
        await("#confirm-text", "To run again: 1 cancelled.");
        page.click("#confirm-yes");
        await("#jobs", "3 succeeded");
        await("#timeline-note", "4 attempts");

        page.click("#ranges :text-is('1h')");
        timeline.scrollIntoViewIfNeeded();
        BoundingBox area = timeline.boundingBox();
        page.mouse().move(area.x + 100, area.y + 10);
        page.mouse().down();
        page.mouse().move(area.x + 300, area.y + 10);
        page.mouse().up();
        await("#timeline-note", "0 attempts");
        page.goBack();
        await("#ranges [aria-pressed=true]", "1h");
        page.click("[aria-label='Remove acc']");
        awaitCount("#results th :text-is('acc')", 0);
        page.fill("#metric input", "n=(.)");
        page.click("#metric button");
        await("#toast", "the metric n has the name of another column");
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
                new Browser.NewContextOptions()
                        .setViewportSize(360, 740)
                        .setHasTouch(true)
                        .setColorScheme(ColorScheme.DARK));

        for (String part : List.of("#jobs", "#gpus", "#results", "#job-title", "#timeline-key")) {
            await(part, HOSTILE);
        }
        assertThat(page.evaluate("document.documentElement.scrollWidth")).isEqualTo(360);
        await("#gpus .whole", "www, until ");
        assertThat(
                        page.locator("#gpus .whole")
                                .evaluate(
                                        "(note) => note.scrollWidth <= note.clientWidth && note.getBoundingClientRect().right <= 360"))
                .isEqualTo(true);
        page.tap("#results td button");
        await("#log", wide);
        await("#task-facts", "<b id=hit>&amp;</b>");
        assertThat(page.evaluate("document.getElementById('task').scrollWidth <= 360"))
                .isEqualTo(true);
        assertThat(page.locator("#hit, img[src=x]").count()).isZero();
        assertThat(page.title()).startsWith("Stoker");
        assertThat(page.content()).doesNotContain("hunter2");

        page.tap("#task-close");
        awaitCount("#task[open]", 0);
        String background = "getComputedStyle(document.body).backgroundColor";
        assertThat(page.evaluate(background)).isEqualTo("rgb(13, 16, 22)");
        page.tap("#theme");
        assertThat(page.evaluate(background)).isEqualTo("rgb(244, 245, 247)");
    }

    @Test
    void gpusAreChartedReservedAndReleasedAndTheirTroublesAreTold() {
        StandInGpus gpus = new StandInGpus(box, StandInGpus.Driver.NVML, 2);
        gpus.set("0/gpm", 12);
        gpus.outsider(0, 4096, 40);
        Web web = Web.start(box);
        open(web);

        page.click("#reserve");
        page.click("#reservation-back");
        page.click("#reserve");
        page.fill("[name=gpus_per_task]", "many");
        page.click("#reservation .primary");
        await("#reservation-error", "“How many”");
        page.fill("[name=gpus_per_task]", "");
        page.fill("[name=gpus]", "first");
        page.click("#reservation .primary");
        await("#reservation-error", "“Which”: 'first' is not a GPU; give indices");
        assertThat(page.textContent("#reservation-error")).doesNotContain("--");
        page.fill("[name=gpus]", "");
        page.fill("[name=for]", "2");
        page.fill("[name=note]", "thesis");
        page.click("#reservation .primary");
        await("[data-gpu='1']", "thesis, until");
        assertThat(reservedFor(web)).hasHours(2);
        page.click("[data-gpu='1'] :text('Release')");
        await("[data-gpu='1']", "free");
        page.click("#reserve");
        page.selectOption("[name=unit]", "minutes");
        page.fill("[name=for]", "90");
        page.click("#reservation .primary");
        await("[data-gpu='1']", "reserved");
        assertThat(reservedFor(web)).hasMinutes(90);
        page.click("[data-gpu='1'] :text('Release')");
        await("#utilisation .key", "mean 20%#0 40%#1 0%");
        page.click("#utilisation .key :text('#0')");
        await("#utilisation .key [aria-pressed=false]", "#1");
        await("#busy-sms .key", "mean 12%");
        await("#tiles", "SMs 12%");
        await("[data-gpu='1'] [title='Busy SMs']", "–");
        await("#memory .key", "#0 4G");
        await("#timeline-key", "someone else");

        gpus.set("1/needs-reset", "");
        await("[data-gpu='1']", "faulty");
        await("#timeline-key", "faulty");
        gpus.set("hang", "");
        await("#problems", "The GPU driver gives no readings");
        await("[data-gpu='0'] [title='Utilisation']", "–");
        gpus.unset("hang");
        awaitCount("#problems p", 0);
    }

    @Test
    void anOpenLogIsReadableAndSaysWhenTheAgentOrTheServerIsGone() {
        Web web = Web.start(box);
        // What tqdm writes for a bar inside a bar.
        Started run = box.start(
                "run",
                "-g",
                "0",
                "-c",
                "echo seed 42; printf '\\router 0'; for i in 1 2 3; do printf '\\n\\rinner %s\\e[A' $i; done; printf '\\n\\rinner 4\\e['; "
                        + Sandbox.gate("more") + "; printf 'A\\router 1'; " + Sandbox.gate("never"));
        page = CHROMIUM.tab(web, new Browser.NewContextOptions());
        page.addInitScript("""
                const [now, timeout] = [Date.now, AbortSignal.timeout];
                Date.now = () => now() + 100 * 86400e3;
                AbortSignal.timeout = (limit) => timeout.call(AbortSignal, limit / 3);""");
        page.navigate(web.address().replaceFirst("#.*", ""));
        page.locator("#locked").waitFor();
        page.navigate(web.address());
        page.click("#results td button");
        assertThat(page.url()).doesNotContain(web.token());
        assertThat(page.context().cookies()).isEmpty();

        await("#log", "inner 4");
        assertThat(page.textContent("#log")).isEqualTo("seed 42\nouter 0\ninner 4");
        assertThat(page.textContent("#task-facts p")).matches("[\\d.ms ]+ on .*");
        page.evaluate(
                "(log) => getSelection().setBaseAndExtent(log.lastChild, 0, log.lastChild, 7)",
                page.querySelector("#log"));
        box.open("more");
        await("#log", "seed 42\nouter 1\ninner 4");
        assertThat(page.evaluate("String(getSelection())")).isEqualTo("seed 42");

        run.signal(Processes.KILL);
        await("#task-problems", "Job 1 waits: its stoker run has gone");

        page.waitForRequest("**/api/tasks/**", () -> web.process().signal(STOP));
        await("#link", "stalled");
        await("#task-actions", "unknown");
        // It gives up on the request that hangs, and asks again.
        page.waitForRequest("**/api/tasks/**", () -> {});
        web.process().signal(Processes.CONT);
        await("#task-actions", "running");

        web.process().signal(Processes.TERM);
        await("#link", "offline");
        await("#task-problems", "does not answer");
        await("#task-actions", "unknown");
        web.process().end();
        Web restarted = Web.start(box, web.port());
        page.locator("#locked").waitFor();
        awaitCount("#task[open]", 0);
        page.navigate(restarted.address());
        page.locator("#log:has-text('outer 1')").waitFor();
    }

    @Test
    void everyViewHasAnAddressAndRetryAsksAndStaysWithItsJob() {
        Web web = Web.start(box);
        web.submit(onCpu(
                        "oldest",
                        "if [ -e tried ]; then echo 'KeyError: second'; exit 4; fi; touch tried; echo 'ValueError: first'; exit 3")
                .put("retries", 1)
                .put("retry_delay", "1ms"));
        web.awaitState("/api/jobs/1", "failed");
        IntStream.range(0, 48).forEach(_ -> web.submit(onCpu("filler", "true")));
        web.submit(onCpu(
                        "mixed",
                        "[ -e mended ] && { " + Sandbox.gate("never")
                                + "; }; [ {n} = 1 ] && exit 1; [ {n} = 2 ] || sleep 600")
                .put("params", new Json().put("n", "1..25"))
                .put("jobs", 1));
        web.awaitState("/api/tasks/50.2", "running");
        web.send("POST /api/jobs/50/cancel", "").json(200);
        web.awaitState("/api/jobs/50", "failed");
        web.submit(onCpu("neighbour", "false"));
        open(web);
        await("#tiles", "0 queued, 3 failed in all jobs");
        awaitCount("#jobs [data-key='51']:first-child [data-state=failed].badge", 1);
        await("#jobs [data-key='50']", "1 / 25 done");

        retryAsksAndLeavesTheListStill(web);
        aReloadAndBackKeepTheView();
        anOldJobAndItsAttemptsAreReached(web);
    }

    private void retryAsksAndLeavesTheListStill(Web web) {
        box.open("mended");
        page.dblclick("#jobs [data-key='50'] :text('Retry')");
        await("#confirm", "Retry job 50?");
        await("#confirm", "1 failed, 23 cancelled");
        page.press("#confirm-failed", "Enter");
        Sandbox.until(() -> {
            page.hover("#jobs [data-key='50']");
            assertThat(page.textContent("#jobs [data-key='50']")).contains("1 running, 1 succeeded, 23 cancelled");
        });
        assertThat(attributes("#jobs li", "data-key").subList(0, 2)).isEqualTo(List.of("51", "50"));
        assertThat(web.get("/api/tasks/51").number("attempts")).isEqualTo(1);
        page.click("h1");
        awaitCount("#jobs [data-key='50']:first-child", 1);
    }

    private void aReloadAndBackKeepTheView() {
        page.click("#jobs :text('mixed')");
        page.click("#results th :text-is('n')");
        page.click("#pager :text('Last')");
        awaitColumn(3, "21", "22", "23", "24", "25");
        page.click("#results :text-is('50.24')");
        page.reload();
        await("#log", "It has not run.");
        awaitColumn(3, "21", "22", "23", "24", "25");
        awaitCount("#results [aria-sort=ascending]", 1);
        page.goBack();
        awaitCount("#task[open]", 0);
        for (String turn : List.of("Previous", "Next", "First")) {
            page.click("#pager :text('" + turn + "')");
        }
        await("#pager", "1–20 of 25");
        page.click("#states :text('succeeded')");
        awaitColumn(3, "2");
    }

    private void anOldJobAndItsAttemptsAreReached(Web web) {
        page.click("#jobs-pager :text('Older')");
        page.click("#jobs :text('oldest')");
        await("#results .reason", "exit 4: KeyError: second");
        page.click("#jobs-pager :text('Latest')");
        page.click("#results td button");
        await("#task-facts p", "exit 4");
        page.click("#task-facts :text('attempt 1')");
        await("#log", "ValueError: first");
        assertThat(page.textContent("#task-facts p"))
                .startsWith("exit 3: ValueError: first")
                .doesNotContain("exit 4");
        page.mouse().click(5, 300);
        awaitCount("#task[open]", 0);
        page.click("#jobs [data-key='50'] :text('Cancel')");
        page.click("#confirm :text('Back')");
        page.fill("#find input", "neighbour");
        page.click("#find button");
        await("#job-title", "Job 51 neighbour");
        page.goBack();
        await("#job-title", "Job 1 oldest");
        assertThat(web.get("/api/jobs/50").string("state")).isEqualTo("running");
        page.navigate(
                web.address().replaceFirst("#.*", "#job=1&sort=nothing&state=none&offset=-1&range=x&zoom=1&curve=y"));
        await("#results .reason", "exit 4");
        Sandbox.until(
                () -> assertThat((String) page.evaluate("location.hash")).doesNotContain("sort", "state", "curve"));
    }

    @Test
    void curvesGrowWithTheBestMarkedAndPrunedOnesEndingEarly() {
        Web web = Web.start(box);
        // Each task is worse than those before it, but for the last, and the bad ones wait to be pruned.
        box.write("train", """
                [ $1 != 7 ] || { echo 'loss: nan'; sleep 600; }
                for step in 1 2 3 4 5 6 7 8 9; do
                  echo "loss: $(($1 == 99 ? 100 - 10 * step : $1 * 100 - step)) acc=0.$step"
                  if [ $1$step = 994 ]; then %s; elif [ $1$step = 504 ]; then sleep 600; fi
                done
                """.formatted(Sandbox.gate("go")));
        web.submit(new Json()
                .put("command", "bash train {n} {label}")
                .put("ids", "A")
                .put("metric", List.of("loss", "acc"))
                .put("minimize", "loss")
                .put("prune", true)
                .put("prune_after", 3)
                .put("params", new Json().put("label", List.of(HOSTILE)).put("n", List.of(4, 3, 2, 50, 7, 99))));
        open(web);
        await("#best", "Best so far by loss");
        awaitCount("#curves [data-state=pruned]", 2);
        awaitCount("#curves [data-state=running]", 1);
        assertThat(attributes("#best [data-task]", "data-task")).isEqualTo(List.of("1.2", "1.1", "1.0"));
        assertThat(page.locator("#curves [data-task='1.3'] .dot").boundingBox().x)
                .isLessThan(page.locator("#curves [data-task='1.2'] .dot").boundingBox().x - 100);
        awaitCount("#curves [data-task='1.4'] .cross", 1);

        box.open("go");
        awaitCount("#curves [data-task='1.5'][data-rank='1']", 1);
        await("#best [data-rank='1']", "1.510label " + HOSTILE + "n 99");
        assertThat(page.locator("#parameters figcaption").allTextContents()).containsExactly("n");
        page.hover("#parameters [data-task='1.2'] .dot");
        await("#curve-tip", "loss 191 at step 9");
        awaitCount("#curves [data-task='1.2'].pointed", 1);
        page.click("#parameters [data-task='1.2'] .dot");
        await("#log", "loss: 191");
        page.click("#task-close");
        page.click("#scales :text('log')");
        page.click("#curve-names :text('acc')");
        page.reload();
        await("#curves-title", "acc");
        await("#scales [aria-pressed=true]", "log");
        await("#results th", "loss");
        await("#jobs", "6 / 6 done");

        List<Json> tasks = web.list("/api/jobs/1/curves?limit=1", "tasks");
        assertThat(tasks.getFirst().toString()).contains("\"value\":10,\"rank\":1,\"curve\":[[1,90],[2,80],");
        assertThat(tasks).hasSize(6).filteredOn(task -> task.has("curve")).hasSize(1);
        assertThat(web.send("GET /api/jobs/1/curves?metric=los", "").error(400)).endsWith("choose from loss, acc");

        web.submit(
                onCpu("once", "echo '{\"a\":1,\"b\":2,\"c\":3,\"d\":4,\"e\":5,\"f\":6,\"g\":'{n}'}' >>$STOKER_METRICS")
                        .put("params", new Json().put("n", "1..9")));
        page.click("#jobs :text('once')");
        page.selectOption("#curve-list", "g");
        await("#curves-title", "g");
        await("#curves-key", "9 succeededBy task");
        awaitCount("#parameters .dot", 9);
    }
}
