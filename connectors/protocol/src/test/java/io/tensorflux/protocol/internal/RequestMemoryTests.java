package io.tensorflux.protocol.internal;

import java.time.Duration;
import java.util.List;

import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

import io.tensorflux.StatusCode;
import io.tensorflux.TfContext;
import io.tensorflux.TfException;
import io.tensorflux.codecs.spi.JsonLimits;
import io.tensorflux.protocol.spi.ProtocolOptions;
import io.tensorflux.protocol.spi.ServedModels;
import io.tensorflux.repository.spi.ManagedRepository;
import io.tensorflux.repository.spi.ModelOptions;
import io.tensorflux.repository.spi.RepositoryOptions;
import io.tensorflux.serving.spi.ModelCatalog;
import io.tensorflux.serving.spi.failure.FailureKind;
import io.tensorflux.spi.OutputSize;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

/** Requests share 1000 bytes, and a body may have 100 and a response 200. */
class RequestMemoryTests {

	private final TfContext context = TfContext.create();

	private final ManagedRepository repository = ManagedRepository.create(this.context,
			new RepositoryOptions(Duration.ZERO, Duration.ZERO, 0), ModelOptions.DEFAULTS);

	private final ProtocolContext served = (ProtocolContext) ServedModels.of(this.context,
			ModelCatalog.of(this.repository, name -> true, List::of),
			new ProtocolOptions("", false, 100, 200, 1000, 2, Duration.ofMillis(1), JsonLimits.DEFAULTS), () -> true);

	private final RequestMemory first = new RequestMemory(this.served);

	private final RequestMemory second = new RequestMemory(this.served);

	@AfterEach
	void close() {
		this.repository.close();
		this.context.close();
	}

	@Test
	void whatCanNeverFitIsTooLargeAndHoldsNothing() {
		this.first.requireBodySize("The body", 100);
		assertRefused(FailureKind.TOO_LARGE, "max-body-size", () -> this.first.requireBodySize("The body", 101));
		assertRefused(FailureKind.TOO_LARGE, "max-response-size", () -> this.first.accept(new OutputSize(201, 1)));
		assertRefused(FailureKind.TOO_LARGE, "cannot be reached", () -> this.first.accept(new OutputSize(200, 1001)));
		assertRefused(FailureKind.TOO_LARGE, "max-bytes-in-flight", () -> this.first.charge(1001));
		assertThat(this.served.bytesInFlight()).isZero();
	}

	@Test
	void aRequestIsBusyUntilAnotherGivesItsMemoryBack() {
		this.first.charge(600);
		assertRefused(FailureKind.BUSY, "Other requests", () -> this.second.charge(401));
		assertRefused(FailureKind.BUSY, "Other requests", () -> this.second.chargeWaiting(401));
		assertThat(this.served.bytesInFlight()).isEqualTo(600);
		this.first.close();
		this.second.charge(1000);
		assertThat(this.served.bytesInFlight()).isEqualTo(1000);
	}

	@Test
	void theOutputsAreChargedOnceAtTheirLatestSize() {
		this.first.accept(new OutputSize(10, 300));
		this.first.accept(new OutputSize(20, 500));
		assertThat(this.served.bytesInFlight()).isEqualTo(500);
	}

	@Test
	void aClosedRequestStopsItsWorkAndReleasesOnlyOnce() {
		this.first.charge(600);
		this.first.close();
		this.first.close();
		this.first.adjust(-600);
		assertThatExceptionOfType(TfException.class).isThrownBy(() -> this.first.charge(1))
			.extracting(TfException::code)
			.isEqualTo(StatusCode.CANCELLED);
		assertThat(this.served.bytesInFlight()).isZero();
	}

	@Test
	void streamsLeaveAQuarterToSingleRequests() {
		this.first.markAsStream();
		this.second.markAsStream();
		assertRefused(FailureKind.TOO_LARGE, "750 bytes", () -> this.first.charge(751));
		this.first.charge(750);
		assertRefused(FailureKind.BUSY, "750 bytes", () -> this.second.charge(1));
		new RequestMemory(this.served).charge(250);
		assertThat(this.served.bytesInFlight()).isEqualTo(1000);
	}

	@Test
	void aLineIsReleasedByItselfOrWithItsStream() throws InterruptedException {
		this.first.markAsStream();
		RequestMemory sent = this.first.awaitRoomForLine();
		sent.charge(100);
		RequestMemory unsent = this.first.awaitRoomForLine();
		unsent.charge(30);
		sent.close();
		assertThat(this.served.bytesInFlight()).isEqualTo(30);
		this.first.close();
		assertThat(this.served.bytesInFlight()).isZero();
		unsent.close();
		assertThat(this.served.bytesInFlight()).isZero();
	}

	private static void assertRefused(FailureKind kind, String message, ThrowingCallable work) {
		assertThatExceptionOfType(TfException.class).isThrownBy(work)
			.withMessageContaining(message)
			.extracting(FailureKind::of)
			.isEqualTo(kind);
	}

}
