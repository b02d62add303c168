package io.tensorflux.demo;

import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import com.microsoft.playwright.Browser;
import com.microsoft.playwright.BrowserContext;
import com.microsoft.playwright.BrowserType;
import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Mouse;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Playwright;
import com.microsoft.playwright.Route;
import com.microsoft.playwright.assertions.LocatorAssertions;
import com.microsoft.playwright.assertions.PlaywrightAssertions;
import com.microsoft.playwright.options.FilePayload;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import javax.imageio.ImageIO;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;

/**
 * The page in a real browser. It runs only with the profile {@code browser}, which needs
 * Chromium.
 */
class DemoPageTests {

	private static Playwright playwright;

	private static Browser browser;

	private final List<String> problems = new ArrayList<>();

	private ConfigurableApplicationContext application;

	private BrowserContext window;

	private int port;

	private Page page;

	@BeforeAll
	static void startBrowser() {
		PlaywrightAssertions.setDefaultAssertionTimeout(60_000);
		playwright = Playwright
			.create(new Playwright.CreateOptions().setEnv(Map.of("PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD", "1")));
		browser = playwright.chromium()
			.launch(new BrowserType.LaunchOptions()
				.setExecutablePath(Path.of(System.getProperty("browser", "/usr/bin/chromium"))));
	}

	@AfterAll
	static void stopBrowser() {
		playwright.close();
	}

	@BeforeEach
	void open() {
		startApplication();
		this.window = browser.newContext(new Browser.NewContextOptions().setViewportSize(1400, 800));
		this.page = newTab();
	}

	@AfterEach
	void close() {
		this.window.close();
		this.application.close();
		Assertions.assertThat(this.problems).isEmpty();
	}

	@Test
	void scoresSamplesAndPhotos() throws IOException {
		assertThat(this.page.locator("#samples .right").first()).hasText("✓ Ankle boot");
		this.page.locator("#samples button:has(.wrong)").first().click();
		assertThat(this.page.locator("#verdict")).containsText("Wrong: its true class is");

		List<Route> held = new ArrayList<>();
		this.page.route("**/*:predict", held::add, new Page.RouteOptions().setTimes(1));
		sample(0).click();
		this.page.waitForCondition(() -> !held.isEmpty());
		sample(2).click();
		assertThat(this.page.locator("#verdict")).containsText("says Trouser");
		this.page.waitForRequestFinished(held.get(0)::resume);
		awaitAnotherRound();
		assertThat(this.page.locator("#scores td").first()).hasText("Trouser");

		this.page.setInputFiles("#upload", new FilePayload("<b>notes.png", "image/png", new byte[] { 1 }));
		assertThat(this.page.locator("#picture-problem")).containsText("<b>notes.png is not an image");
		this.page.setInputFiles("#upload", new FilePayload("boot.png", "image/png", bootInACorner()));
		this.page.locator("#crop-size").fill("0.4");
		this.page.locator("#crop-x").fill("1");
		this.page.locator("#crop-y").fill("1");
		assertThat(this.page.locator("#verdict")).hasText("Version 1 says Ankle boot.");
		this.page.getByText("The code: PictureStream.java").click();
		assertThat(this.page.locator("details[open] pre")).containsText(".transform(this.model::classify)");
	}

	@Test
	void tellsTheStoryOfARolloutInEveryTab() {
		this.page.click("#start");
		assertThat(this.page.locator("#live figure")).hasCount(8);
		this.page.click("#stop");
		assertThat(this.page.locator("#total")).containsText("is stopped");

		this.page.click("#train-bad");
		assertThat(this.page.locator("#progress")).containsText("Training: step");
		this.page.reload();
		List<Page> tabs = Stream.generate(this::newTab).limit(6).toList();
		tabs.forEach(tab -> assertThat(tab.locator("#progress")).hasText("Exported as version 2."));
		tabs.forEach(Page::close);
		assertThat(this.page.locator("#steps")).containsText("Version 2 was rejected.");

		this.page.evaluate(
				"""
						window.totals = [];
						new MutationObserver(() => totals.push(Number(total.textContent.replace(/\\D/g, '')))).observe(total, { childList: true })""");
		this.page.click("#train-good");
		assertThat(this.page.locator("#candidate")).hasText("Version 3 is loading.");
		assertThat(this.page.locator("#candidate")).containsText("version 3 is in shadow");
		assertThat(this.page.locator("#live-version")).containsText("version 1");
		assertThat(this.page.locator("#steps")).containsText("Version 3 was promoted.");
		assertThat(this.page.locator("#tallies td:first-child")).hasText(new String[] { "Version 1", "Version 3" });
		assertThat(this.page.locator("#verdict")).containsText("Version 3 says");
		this.page.waitForFunction("totals.length > 5 && totals.every((total, i) => total >= (totals[i - 1] ?? 0))");
		assertThat(this.page.locator("#loss text")).containsText(new String[] { "300", "Training step", "Loss" });

		assertThat(this.page.locator("#drift-note")).hasText("There is no large drift.");
		this.page.locator("#fog").fill("0.3");
		assertThat(this.page.locator("#drift-note")).hasText("The stream has drifted.");
		assertThat(this.page.locator("#tallies td:nth-child(2)")).hasText(new String[] { "None", "None", "30%" });
		this.page.screenshot(new Page.ScreenshotOptions().setPath(Path.of("target/demo.png")).setFullPage(true));

		// The trainings took 600 steps, and none of them is a call of the model.
		this.page.click("#stop");
		MeterRegistry meters = this.application.getBean(MeterRegistry.class);
		Assertions.assertThat(meters.get("tensorflux.calls").tag("function", "trainStep").timer().count()).isPositive();
		this.page.waitForCondition(() -> {
			Collection<Timer> own = meters.get("tensorflux.calls")
				.tags("model", "fashion_mlp", "version", "3")
				.timers();
			long calls = own.stream().mapToLong(Timer::count).sum();
			double millis = own.stream().mapToDouble(timer -> timer.totalTime(TimeUnit.MILLISECONDS)).sum();
			return meter("Calls").textContent().equals(String.format(Locale.ROOT, "%,d", calls))
					&& meter("Mean time of a call").textContent()
						.equals(String.format(Locale.ROOT, "%.2f ms", millis / calls));
		});
		assertThat(meter("A batch runs on")).hasText(Pattern.compile("TensorFlow|ONNX Runtime"));
		assertThat(meter("Devices")).containsText("CPU:0");
	}

	@Test
	void doesNotBlameTheStreamForTheUsersOwnPictures() {
		sample(0).evaluate("""
				async button => {
					for (let click = 0; click < 600; click++) {
						button.click();
						await new Promise(done => setTimeout(done, 5));
					}
				}""");
		assertThat(this.page.locator("#drift-note")).containsText("Your pictures from panel 1");
		this.page.click("#start");
		assertThat(this.page.locator("#drift-note")).hasText("There is no large drift.");
	}

	@Test
	void seesAnItemOfAnyShadeOnATransparentBackground() throws IOException {
		for (int colour : new int[] { 0xFFFFFFFF, 0xFF000000, 0xFF808080 }) {
			this.page.setInputFiles("#upload", new FilePayload("empty.png", "image/png", trousers(0)));
			assertThat(this.page.locator("#picture-problem")).containsText("nothing but background");
			this.page.setInputFiles("#upload", new FilePayload("trousers.png", "image/png", trousers(colour)));
			assertThat(this.page.locator("#verdict")).hasText("Version 1 says Trouser.");
		}
	}

	@Test
	void saysInItsPanelWhenARequestFails() {
		this.page.route(Pattern.compile("/stream/|/train\\?"),
				route -> route.fulfill(new Route.FulfillOptions().setStatus(500)));
		this.page.route("**/train", Route::abort);
		Locator problems = this.page.locator(".problem:not(:empty)");
		this.page.click("#start");
		this.page.click("#train-good");
		this.page.locator("#fog").fill("0.3");
		assertThat(problems).containsText(new String[] { "status 500", "did not answer", "status 500" });
		this.page.unrouteAll();
		this.page.click("#start");
		assertThat(problems).hasCount(2);
	}

	@Test
	void explainsAPaymentAsAWaterfall() {
		Locator waterfall = this.page.locator("#waterfall");
		assertThat(waterfall).hasAttribute("alt",
				"From 68.9% to 49.9%: amount -14.4%, channel -5.4%, merchant_code 0.8%.");
		this.page.selectOption("#payment [name=channel]", "pos");
		assertThat(waterfall).hasAttribute("alt", Pattern.compile("channel 0.0%"));
		this.page.waitForFunction("waterfall.complete && waterfall.naturalWidth === 720");
	}

	@Test
	void drawsGraphsAtAReadableSize() {
		Locator graph = this.page.locator("#graph");
		chooseGraph("functions/batches");
		assertThat(graph.getByText("dataset", new Locator.GetByTextOptions().setExact(true)).first()).isVisible();
		chooseGraph("functions/trainStep");
		Locator input = graph.getByText("image", new Locator.GetByTextOptions().setExact(true));
		double height = input.boundingBox().height;
		Assertions.assertThat(height).isGreaterThanOrEqualTo(12);
		this.page.click("#zoom-in");
		Assertions.assertThat(input.boundingBox().height).isGreaterThan(height);

		graph.hover();
		double before = input.boundingBox().y;
		this.page.mouse().down();
		this.page.mouse()
			.move(graph.boundingBox().x + 20, graph.boundingBox().y + 20, new Mouse.MoveOptions().setSteps(5));
		this.page.mouse().up();
		Assertions.assertThat(input.boundingBox().y).isLessThan(before);

		graph.locator("a").first().click();
		assertThat(this.page.locator("#graph-place")).containsText("Inside");
		this.page.click("#back");
		assertThat(this.page.locator("#graph-place")).hasText("The whole graph");
		assertThat(input).isVisible();
	}

	@Test
	void neverPassesOffTheLastDrawingAsTheChosenOne() {
		Locator graph = this.page.locator("#graph");
		chooseGraph("functions/trainStep");
		List<Route> held = new ArrayList<>();
		this.page.route(url -> url.contains("/graph?"), held::add);
		this.page.selectOption("#graphs", "functions/batches");
		graph.locator("a").first().click();
		awaitAnotherRound();
		assertThat(this.page.locator("#graph-place")).hasText("Drawing…");
		Assertions.assertThat(held).hasSize(1);

		held.get(0).abort();
		assertThat(this.page.locator("#graph-place")).containsText("The drawing failed");
		assertThat(graph.locator("svg")).hasCount(0);
		this.page.click("#fit");
	}

	@Test
	void saysWhenTheApplicationIsAwayAndRecovers() {
		this.page.locator("#graph").scrollIntoViewIfNeeded();
		this.application.close();
		assertThat(this.page.locator("#notice")).isInViewport();
		assertThat(this.page.locator("#scores")).isEmpty();
		startApplication();
		assertThat(this.page.locator("#notice")).isHidden();
		assertThat(this.page.locator("#verdict")).containsText("Version 1 says Ankle boot");
		assertThat(this.page.locator("#picture-problem")).isEmpty();
	}

	@Test
	void worksByKeyboardAndOnAPhone() {
		Stream.of("Tab", "Tab", "Tab", "Enter").forEach(this.page.keyboard()::press);
		assertThat(sample(2)).isFocused();
		assertThat(sample(2)).hasCSS("outline-width", "3px");
		assertThat(this.page.locator("#verdict")).containsText("says Trouser");
		this.page.setViewportSize(360, 700);
		this.page.waitForFunction("document.documentElement.scrollWidth <= 360");
		Assertions.assertThat(sample(0).boundingBox().width).isGreaterThanOrEqualTo(48);
		this.page.evaluate("scrollTo(0, 0)");
		sample(0).click();
		assertThat(this.page.locator("#scores tr").last())
			.isInViewport(new LocatorAssertions.IsInViewportOptions().setRatio(0.9));
		this.page.screenshot(new Page.ScreenshotOptions().setPath(Path.of("target/phone.png")).setFullPage(true));
	}

	/** It takes a free port at first, and the same one after a restart. */
	private void startApplication() {
		this.application = SpringApplication.run(DemoApplication.class, "--server.port=" + this.port);
		this.port = this.application.getEnvironment().getRequiredProperty("local.server.port", int.class);
	}

	private Page newTab() {
		String origin = "http://127.0.0.1:" + this.port + "/";
		Page tab = this.window.newPage();
		tab.onPageError(this.problems::add);
		tab.onRequest(
				request -> this.problems.addAll(request.url().startsWith(origin) ? List.of() : List.of(request.url())));
		tab.navigate(origin);
		assertThat(tab.locator("#verdict")).containsText("says");
		return tab;
	}

	/** Waits for the new drawing, since the old one may hold the same words. */
	private void chooseGraph(String name) {
		this.page.selectOption("#graphs", name);
		assertThat(this.page.locator("#graph")).hasAttribute("aria-busy", "false");
	}

	private Locator sample(int index) {
		return this.page.locator("#samples button").nth(index);
	}

	private Locator meter(String name) {
		return this.page.locator("td:text-is('" + name + "') + td");
	}

	private void awaitAnotherRound() {
		this.page.waitForResponse("**/state", () -> {
		});
	}

	/** The first test image, dark on grey, in the lower right corner of a wide photo. */
	private static byte[] bootInACorner() throws IOException {
		int[] pixels = FashionImages.test().pixels().row(0).toIntArray();
		BufferedImage image = new BufferedImage(700, 500, BufferedImage.TYPE_INT_RGB);
		IntStream.range(0, 700 * 500).forEach(i -> image.setRGB(i % 700, i / 700, 0xC8C8C8));
		IntStream.range(0, 280 * 280)
			.forEach(i -> image.setRGB(420 + i % 280, 220 + i / 280,
					(200 - pixels[i / 2800 * 28 + i % 280 / 10] * 2 / 3) * 0x010101));
		return png(image);
	}

	/** The third test image in one colour, on a transparent background. */
	private static byte[] trousers(int colour) throws IOException {
		int[] pixels = FashionImages.test().pixels().row(2).toIntArray();
		BufferedImage image = new BufferedImage(28, 28, BufferedImage.TYPE_INT_ARGB);
		IntStream.range(0, pixels.length).forEach(i -> image.setRGB(i % 28, i / 28, (pixels[i] > 50) ? colour : 0));
		return png(image);
	}

	private static byte[] png(BufferedImage image) throws IOException {
		ByteArrayOutputStream png = new ByteArrayOutputStream();
		ImageIO.write(image, "png", png);
		return png.toByteArray();
	}

}
