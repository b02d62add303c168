plugins {
    kotlin("jvm") version "2.4.21"
    kotlin("plugin.spring") version "2.4.21"
    application
}

repositories {
    mavenCentral()
    exclusiveContent {
        forRepository { mavenLocal() }
        filter { includeGroup("io.tensorflux") }
    }
}

dependencies {
    implementation(platform("org.springframework.boot:spring-boot-dependencies:4.2.0"))
    implementation(platform("io.tensorflux:tensorflux-bom:0.2.0"))
    implementation("io.tensorflux:tensorflux-spring-boot-starter")
    runtimeOnly("org.tensorflow:tensorflow-core-native:1.1.0:linux-x86_64")
    implementation("org.jetbrains.kotlin:kotlin-reflect")
    implementation("org.jetbrains.kotlinx:kotlinx-coroutines-reactor")
}

// Spring Boot's own Gradle plugin sets this too.
kotlin.compilerOptions.javaParameters = true

application.mainClass = "com.example.worker.WorkerKt"
