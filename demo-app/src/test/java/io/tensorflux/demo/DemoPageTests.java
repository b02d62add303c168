package io.tensorflux.demo;

import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import javax.imageio.ImageIO;

import com.microsoft.playwright.BrowserType;
import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Playwright;
import com.microsoft.playwright.assertions.PlaywrightAssertions;
import com.microsoft.playwright.options.FilePayload;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.web.server.LocalServerPort;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;

/**
 * The page in a real browser. It runs only with the profile {@code browser}, which needs
 * Chromium.
 */
@SpringBootTest(webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT,
		properties = "demo.exports=target/page-exports")
class DemoPageTests {

	@Test
	void scoresStreamsTrainsAndSwaps(@LocalServerPort int port) throws IOException {
		String origin = "http://127.0.0.1:" + port + "/";
		List<String> problems = new ArrayList<>();
		PlaywrightAssertions.setDefaultAssertionTimeout(60_000);
		try (Playwright playwright = Playwright
			.create(new Playwright.CreateOptions().setEnv(Map.of("PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD", "1")))) {
			Page page = playwright.chromium()
				.launch(new BrowserType.LaunchOptions()
					.setExecutablePath(Path.of(System.getProperty("browser", "/usr/bin/chromium"))))
				.newPage();
			page.setViewportSize(1280, 760);
			page.onPageError(problems::add);
			page.onRequest(
					request -> problems.addAll(request.url().startsWith(origin) ? List.of() : List.of(request.url())));
			page.navigate(origin);

			Locator best = page.locator("#scores td").first();
			page.getByTitle("Trouser", new Page.GetByTitleOptions().setExact(true)).first().click();
			assertThat(best).hasText("Trouser");
			page.setInputFiles("#upload", new FilePayload("<b>notes.png", "image/png", new byte[] { 1 }));
			assertThat(page.locator("#problem")).containsText("<b>notes.png is not an image");
			page.setInputFiles("#upload", new FilePayload("boot.png", "image/png", bootOnWhite()));
			assertThat(best).hasText("Ankle boot");

			assertThat(page.locator("#live figure")).hasCount(24);
			int version = Integer.parseInt(page.locator("#tally").getAttribute("data-version"));
			page.click("#train");
			assertThat(page.locator("#progress"))
				.hasText(Pattern.compile("Loss [12]\\.\\d+ to 0\\.[1-5]\\d\\. Exported"));
			assertThat(page.locator("#tally")).containsText("version " + (version + 1));
			assertThat(page.locator("#versions td")).containsText(
					new String[] { "Version " + (version + 1), "available", "Version " + version, "retired" });
			assertThat(page.locator("#meters")).containsText(Pattern.compile("CPU:0.*Resident memory"));
			page.waitForFunction(
					"document.getElementById('graph').contentDocument.documentElement.textContent.includes('Softmax')");
			page.screenshot(new Page.ScreenshotOptions().setPath(Path.of("target/demo.png")).setFullPage(true));
			page.selectOption("#graphs", "functions/trainStep");
			page.waitForFunction(
					"document.getElementById('graph').contentDocument.documentElement.textContent.includes('label')");
			page.setViewportSize(380, 700);
			page.waitForFunction("document.documentElement.scrollWidth <= 380");
		}
		org.assertj.core.api.Assertions.assertThat(problems).isEmpty();
	}

	/** The first test image, dark on light and enlarged, as a shop's photo would be. */
	private static byte[] bootOnWhite() throws IOException {
		int[] pixels = FashionImages.test().pixels().row(0).toIntArray();
		BufferedImage image = new BufferedImage(280, 280, BufferedImage.TYPE_INT_RGB);
		IntStream.range(0, 280 * 280)
			.forEach(i -> image.setRGB(i % 280, i / 280, (255 - pixels[i / 2800 * 28 + i % 280 / 10]) * 0x010101));
		ByteArrayOutputStream png = new ByteArrayOutputStream();
		ImageIO.write(image, "png", png);
		return png.toByteArray();
	}

}
