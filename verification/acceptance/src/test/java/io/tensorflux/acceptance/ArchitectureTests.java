package io.tensorflux.acceptance;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import com.tngtech.archunit.ArchConfiguration;
import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

import io.tensorflux.Autodiff;
import io.tensorflux.Control;
import io.tensorflux.DatasetOperand;
import io.tensorflux.DeviceOptions;
import io.tensorflux.Examples;
import io.tensorflux.GraphFunction;
import io.tensorflux.TfContext;
import io.tensorflux.TfOperands;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

class ArchitectureTests {

	private static final JavaClasses CLASSES = importOwnClasses();

	private static final Pattern OWN_IMPORT = Pattern
		.compile("(?m)^import (?:static )?(io\\.tensorflux[.a-z0-9]*\\.[A-Z]\\w*)");

	/** A folder may use only those before it. */
	private static final List<String> FOLDERS = List.of("engine", "serving", "reactive", "connectors", "actuator",
			"autoconfigure", "starter", "server", "demo-app", "verification");

	/** Reading the libraries' classes too would take most of a minute. */
	private static JavaClasses importOwnClasses() {
		ArchConfiguration.get().setResolveMissingDependenciesFromClassPath(false);
		return new ClassFileImporter().withImportOption(new ImportOption.DoNotIncludeTests())
			.withImportOption(location -> !location.contains("-tests.jar") && !location.contains("/proto/"))
			.importPackages("io.tensorflux");
	}

	/** Returns each file of ours that a file imports. */
	private static Stream<Use> uses() {
		Map<String, SourceFile> byName = SourceFile.main()
			.collect(Collectors.toMap(file -> file.packageName() + "." + file.name(), file -> file));
		return SourceFile.ALL.stream()
			.flatMap(user -> OWN_IMPORT.matcher(user.text())
				.results()
				.map(found -> byName.get(found.group(1)))
				.filter(Objects::nonNull)
				.map(used -> new Use(user, used)));
	}

	@Test
	void aFolderUsesOnlyThoseBeforeIt() {
		assertThat(uses()).isNotEmpty()
			.filteredOn(use -> FOLDERS.indexOf(use.used().topFolder()) > FOLDERS.indexOf(use.user().topFolder()))
			.isEmpty();
	}

	@Test
	void internalPackagesAreUsedOnlyWithinTheirFolder() {
		assertThat(uses().filter(use -> use.used().packageName().contains(".internal"))).isNotEmpty()
			.filteredOn(use -> !use.used().packageName().equals("io.tensorflux.internal.support"))
			.filteredOn(use -> !use.used().topFolder().equals(use.user().topFolder()))
			.isEmpty();
	}

	@Test
	void spiHoldsOnlyInterfacesRecordsEnumsAndExceptions() {
		assertThat(SourceFile.main().filter(file -> file.packageName().contains(".spi"))).isNotEmpty()
			.filteredOn(file -> file.text().contains("class " + file.name()) && !file.name().endsWith("Exception"))
			.isEmpty();
	}

	@Test
	void eachClassNameIsUsedOnce() {
		assertThat(SourceFile.main().filter(file -> !file.module().equals("demo-app")).map(SourceFile::name))
			.doesNotHaveDuplicates();
	}

	@Test
	void theEngineKnowsNoFramework() {
		assertThat(SourceFile.main().filter(file -> file.topFolder().equals("engine"))).isNotEmpty()
			.filteredOn(file -> imports(file, "org.springframework", "reactor", "io.micrometer", "tools.jackson"))
			.isEmpty();
	}

	@Test
	void servingKnowsNeitherSpringNorReactor() {
		assertThat(SourceFile.main().filter(file -> file.topFolder().equals("serving"))).isNotEmpty()
			.filteredOn(file -> imports(file, "org.springframework", "reactor"))
			.isEmpty();
	}

	private static boolean imports(SourceFile file, String... packages) {
		return Stream.of(packages).anyMatch(name -> file.text().matches("(?s).*\nimport (static )?" + name + "\\..*"));
	}

	@Test
	void onlyTheContextMakesThreads() {
		Pattern makesThreads = Pattern.compile("Executors\\.new|new \\w*ThreadPoolExecutor|Cleaner\\.create");
		assertThat(SourceFile.main()
			.filter(file -> !file.topFolder().equals("verification") && makesThreads.matcher(file.text()).find())
			.map(SourceFile::packageName)).containsOnly("io.tensorflux.internal.threads");
	}

	@Test
	void frontEndsRunAFunctionOnlyThroughTheInvoker() {
		noClasses().that()
			.resideInAnyPackage("io.tensorflux.reactive..", "io.tensorflux.web..", "io.tensorflux.grpc..",
					"io.tensorflux.protocol..", "io.tensorflux.kafka..", "io.tensorflux.files..")
			.should()
			.callMethodWhere(DescribedPredicate.describe("runs a function",
					call -> call.getTargetOwner().isAssignableTo(GraphFunction.class)
							&& List.of("call", "run").contains(call.getName())))
			.check(CLASSES);
	}

	@Test
	void onePackageTouchesOnnxRuntime() {
		noClasses().that()
			.resideOutsideOfPackage("io.tensorflux.internal.ort")
			.should()
			.dependOnClassesThat()
			.resideInAPackage("ai.onnxruntime..")
			.check(CLASSES);
	}

	@Test
	void onePackageTouchesTheCApi() {
		noClasses().that()
			.resideOutsideOfPackage("io.tensorflux.internal.capi")
			.should()
			.dependOnClassesThat()
			.resideInAnyPackage("org.tensorflow.internal..", "org.bytedeco..")
			.check(CLASSES);
		noClasses().that()
			.resideOutsideOfPackages("io.tensorflux.internal.capi", "io.tensorflux.internal.ort")
			.should()
			.dependOnClassesThat()
			.resideInAPackage("com.sun.jna..")
			.check(CLASSES);
	}

	/** A few classes of the API, and the factories in spi, call their implementations. */
	@Test
	void packagesHaveNoCyclesButThroughTheEntryPoints() {
		slices().matching("io.(**)")
			.should()
			.beFreeOfCycles()
			.ignoreDependency(
					JavaClass.Predicates.belongToAnyOf(TfContext.class, DeviceOptions.class, Autodiff.class,
							Control.class, DatasetOperand.class, Examples.class, TfOperands.class),
					DescribedPredicate.alwaysTrue())
			.ignoreDependency(JavaClass.Predicates.resideInAPackage("..spi..").and(JavaClass.Predicates.INTERFACES),
					JavaClass.Predicates.resideInAPackage("..internal.."))
			.check(CLASSES);
	}

	@Test
	void theApiShowsNothingInternal() {
		assertThat(CLASSES.stream()
			.filter(type -> !type.getPackageName().contains(".internal")
					&& type.getModifiers().contains(JavaModifier.PUBLIC))
			.map(JavaClass::reflect)
			.flatMap(type -> Stream.<Object[]>of(type.getGenericInterfaces(),
					new Object[] { String.valueOf(type.getGenericSuperclass()) }, type.getFields(),
					Stream.concat(Arrays.stream(type.getMethods()), Arrays.stream(type.getConstructors()))
						.map(java.lang.reflect.Executable::toGenericString)
						.toArray()))
			.flatMap(Arrays::stream)
			.map(Object::toString)).isNotEmpty()
			// Modules may hand each other the helpers that they share.
			.filteredOn(signature -> !signature.matches(".*\\.internal\\.support\\..*") || !signature.contains(".spi."))
			.noneMatch(signature -> signature.matches(".*io\\.tensorflux[.\\w]*\\.internal\\..*"));
	}

	private record Use(SourceFile user, SourceFile used) {
	}

}
