package io.tensorflux.acceptance;

import java.awt.Color;
import java.awt.Graphics2D;
import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.Stream;

import javax.imageio.ImageIO;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.context.annotation.Import;
import org.springframework.stereotype.Component;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.multipart.MultipartFile;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.op.image.DecodeImage;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TInt32;
import org.tensorflow.types.TString;
import org.tensorflow.types.TUint8;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import tools.jackson.databind.JsonNode;

import io.tensorflux.GraphFunction;
import io.tensorflux.ModelRepository;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.TfFunction;
import io.tensorflux.TfInput;
import io.tensorflux.TfModel;
import io.tensorflux.TracedFunction;
import io.tensorflux.TrainableModel;
import io.tensorflux.reactive.TfOperators;
import io.tensorflux.train.Checkpoints;
import io.tensorflux.train.Losses;
import io.tensorflux.train.Optimizer;
import io.tensorflux.train.Schedule;
import io.tensorflux.train.Training;
import io.tensorflux.train.TrainingProgress;

import static org.assertj.core.api.Assertions.assertThat;

/** Runs the code in docs/pictures.md. */
class PicturesExampleTests {

	@TempDir
	Path folder;

	/** Draws a bar that lies for the class 3 and stands for any other. */
	private static byte[] picture(int label, int position, String format) throws IOException {
		BufferedImage image = new BufferedImage(90, 60, BufferedImage.TYPE_INT_RGB);
		Graphics2D pen = image.createGraphics();
		pen.setColor(Color.ORANGE);
		pen.fillRect((label == 3) ? 0 : 30 + position, (label == 3) ? 20 + position : 0, (label == 3) ? 90 : 20,
				(label == 3) ? 15 : 60);
		ByteArrayOutputStream bytes = new ByteArrayOutputStream();
		ImageIO.write(image, format, bytes);
		return bytes.toByteArray();
	}

	private static Http.Answer upload(App app, byte[] file) throws IOException {
		ByteArrayOutputStream form = new ByteArrayOutputStream();
		form.write("--cut\r\nContent-Disposition: form-data; name=file; filename=photo\r\n\r\n"
			.getBytes(StandardCharsets.UTF_8));
		form.write(file);
		form.write("\r\n--cut--\r\n".getBytes(StandardCharsets.UTF_8));
		return app.http.postAs("multipart/form-data; boundary=cut", "/photos", form.toByteArray());
	}

	@Test
	void itClassifiesUploadsAndSwapsInAFineTunedModel() throws IOException {
		Path models = this.folder.resolve("models");
		Path pictures = this.folder.resolve("pictures");
		Models.copy("fashion_mlp", models.resolve("fashion_mlp/1"));
		for (int i = 0; i < 10; i++) {
			Models.write(pictures.resolve("3/" + i + ".png"), picture(3, i, "png"));
			Models.write(pictures.resolve("7/" + i + ".JPG"), picture(7, i, "jpg"));
		}
		try (App app = new App("servlet", PhotoService.class,
				"tensorflux.models.fashion_mlp.location=" + models.resolve("fashion_mlp"))) {
			JsonNode before = upload(app, picture(7, 4, "png")).is(200).json();
			assertThat(before).hasSize(5);
			assertThat(before.get(0).asInt()).isNotEqualTo(7);
			upload(app, "no picture".getBytes(StandardCharsets.UTF_8)).is(400, "Send the whole file");

			fineTune(app.bean(TfContext.class), app.bean(ModelRepository.class), models, pictures,
					this.folder.resolve("checkpoints"));
			assertThat(upload(app, picture(7, 4, "png")).is(200).json().get(0).asInt()).isEqualTo(7);
			assertThat(upload(app, picture(3, 4, "jpg")).is(200).json().get(0).asInt()).isEqualTo(3);
		}
	}

	@Test
	void undecodableBytesAreABadRequestOnWebFluxToo() throws IOException {
		try (App app = new App("reactive", ReactivePhotoService.class,
				"tensorflux.models.fashion_mlp.location=" + Models.TESTDATA.resolve("fashion_mlp"))) {
			assertThat(app.http.postAs("image/png", "/photos", picture(3, 0, "png")).is(200).json()).hasSize(5);
			app.http.postAs("image/png", "/photos", new byte[] { 1, 2, 3 }).is(400);
		}
	}

	private static void fineTune(TfContext context, ModelRepository repository, Path models, Path pictures,
			Path checkpoints) throws IOException {
		List<Tensors> examples = new ArrayList<>();
		try (Stream<Path> files = Files.walk(pictures)) {
			for (Path file : files.filter(path -> path.toString().matches("(?i).*\\.(jpe?g|png)")).sorted().toList()) {
				Tensor pixels = context.function("pixels").call(Tensor.ofByteString(Files.readAllBytes(file))).single();
				int label = Integer.parseInt(file.getParent().getFileName().toString());
				examples.add(Tensors.of("pixels", pixels.row(0), "labels", Tensor.scalar(label)));
			}
		}
		IntFunction<Stream<Tensors>> batches = epoch -> {
			List<Tensors> shuffled = new ArrayList<>(examples);
			Collections.shuffle(shuffled, new Random(epoch));
			return Flux.fromIterable(shuffled).transform(TfOperators.batch(32)).toStream();
		};

		TrainableModel base = context.loadTrainable(models.resolve("fashion_mlp"));
		Optimizer optimizer = Optimizer.adamW(base.variables(), 0.003, 0.004).withSchedule(Schedule.cosineDecay(100));
		TracedFunction step = context.define("fineTune").input("pixels").input("labels").body((tf, in) -> {
			Operand<TFloat32> probabilities = base.function().apply(tf, in.get("pixels")).get(0);
			Operand<TFloat32> logits = tf.math.log(tf.math.add(probabilities, tf.constant(1e-30f)));
			Operand<TFloat32> loss = Losses.sparseSoftmaxCrossEntropy(tf, in.get("labels"), logits);
			optimizer.minimize(tf, loss);
			return loss;
		});

		Training training = Training.of(step, batches)
			.epochs(30)
			.checkpoints(Checkpoints.of(checkpoints, context), 100);
		TfOperators.fit(training).filter(TrainingProgress::endOfEpoch).doOnNext(System.out::println).blockLast();

		Path version = context.export(models.resolve("fashion_mlp"), base.function());
		repository.load("fashion_mlp", version);
	}

	@Component
	static class Photos {

		private final GraphFunction model;

		Photos(TfModel fashionMlp) {
			this.model = fashionMlp.function(); // follows version swaps
		}

		@TfFunction // from a JPEG or PNG of any size to what the model was trained on
		Operand<TFloat32> pixels(Ops tf, @TfInput(shape = {}) Operand<TString> file) {
			Operand<TUint8> picture = tf.image.decodeImage(file, TUint8.class,
					DecodeImage.channels(3L).expandAnimations(false));
			Operand<TFloat32> small = tf.image.resizeArea(tf.expandDims(picture, tf.constant(0)), tf.array(28, 28));
			Operand<TFloat32> grey = tf.math.mean(small, tf.constant(-1));
			return tf.reshape(tf.math.div(grey, tf.constant(255f)), tf.array(1, 784));
		}

		@TfFunction // one graph from bytes to classes
		Operand<TInt32> topFive(Ops tf, @TfInput(shape = {}) Operand<TString> file) {
			Operand<TFloat32> scores = this.model.apply(tf, pixels(tf, file)).get(0);
			return tf.nn.topK(scores, tf.constant(5), TInt32.class).indices();
		}

	}

	@RestController
	static class PhotoController {

		private final GraphFunction topFive;

		PhotoController(GraphFunction topFive) {
			this.topFive = topFive;
		}

		@PostMapping("/photos")
		int[] classify(@RequestParam MultipartFile file) throws IOException {
			return this.topFive.call(Tensor.ofByteString(file.getBytes())).single().toIntArray();
		}

	}

	@Import({ Photos.class, PhotoController.class })
	static class PhotoService {

	}

	@RestController
	@Import(Photos.class)
	static class ReactivePhotoService {

		private final GraphFunction topFive;

		ReactivePhotoService(GraphFunction topFive) {
			this.topFive = topFive;
		}

		@PostMapping("/photos")
		Mono<int[]> classify(@RequestBody Mono<byte[]> file) {
			return file.map(bytes -> Tensors.of("file", Tensor.ofByteString(bytes)))
				.flux()
				.transform(TfOperators.apply(this.topFive))
				.single()
				.map(classes -> classes.single().toIntArray());
		}

	}

}
