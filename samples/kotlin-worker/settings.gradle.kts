pluginManagement {
    repositories {
        mavenCentral()
    }
}

rootProject.name = "kotlin-worker"
