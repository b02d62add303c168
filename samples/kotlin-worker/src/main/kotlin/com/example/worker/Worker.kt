package com.example.worker

import io.tensorflux.TfFunction
import io.tensorflux.TfInput
import io.tensorflux.reactive.Outcome
import io.tensorflux.reactive.TfClient
import io.tensorflux.reactive.TfIgnore
import io.tensorflux.reactive.TfName
import io.tensorflux.reactive.TfVersion
import java.math.BigDecimal
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flowOf
import kotlinx.coroutines.flow.toList
import kotlinx.coroutines.runBlocking
import org.springframework.beans.factory.getBean
import org.springframework.boot.SpringApplication
import org.springframework.boot.autoconfigure.SpringBootApplication
import org.springframework.boot.runApplication
import org.springframework.stereotype.Component
import org.springframework.util.ClassUtils
import org.tensorflow.Operand
import org.tensorflow.op.Ops
import org.tensorflow.types.TFloat32

data class Payment(
    @TfIgnore val id: String,
    val amount: BigDecimal?,
    val country: String,
    @TfName("card_age_days") val age: Long,
    val history: List<Double>,
    val isOnline: Boolean = true,
)

data class Risk(val id: String, val probability: Double, val isFlagged: Boolean, @TfVersion val version: Long)

@TfClient("payment_risk")
interface Risks {
    suspend fun score(payment: Payment): Risk

    suspend fun scoreAll(payments: List<Payment>): List<Risk>

    fun scoreEach(payments: Flow<Payment>): Flow<Outcome.Typed<Payment, Risk>>
}

/** The kotlin-spring plugin opens this class, so that its function can be proxied. */
@Component
class Fees {
    @TfFunction
    fun fee(tf: Ops, @TfInput(shape = [-1]) amount: Operand<TFloat32>): Operand<TFloat32> =
        tf.math.mul(amount, tf.constant(0.25f))
}

@TfClient("fees")
interface FeeClient {
    fun fee(amount: Double): Double
}

/** No annotation opens this one. */
class FinalFees {
    @TfFunction
    fun free(tf: Ops): Operand<TFloat32> = tf.constant(0f)
}

@SpringBootApplication
class Worker

/** Scores a few payments, and fails unless each answer is as it should be. */
fun main() {
    runApplication<Worker>().use { beans ->
        val risks = beans.getBean<Risks>()
        val payment = Payment("p-1", BigDecimal("12.50"), "DE", 30, List(16) { 0.5 })
        runBlocking {
            val risk = risks.score(payment)
            check(risk.id == "p-1" && risk.version == 1L && risk.probability in 0.0..1.0) { risk }
            check(risks.scoreAll(listOf(payment)) == listOf(risk))
            val outcomes = risks.scoreEach(flowOf(payment, payment.copy(amount = null))).toList()
            check(outcomes[0].answer.get() == risk && "Row 1" in outcomes[1].error.get().message!!) { outcomes }
        }
        check(beans.getBean<FeeClient>().fee(10.0) == 2.5)
    }
    val refusal = runCatching { SpringApplication(Worker::class.java, FinalFees::class.java).run() }.exceptionOrNull()
    check("kotlin-spring" in refusal.toString()) { refusal.toString() }
    val unwanted = listOf(
        "org.springframework.http.HttpStatus",
        "org.eclipse.elk.graph.ElkNode",
        "org.eclipse.emf.ecore.EObject",
        "org.eclipse.xtext.xbase.lib.Pair",
        "com.google.common.base.Joiner",
    )
    check(unwanted.none { ClassUtils.isPresent(it, null) }) { "A plain worker has one of $unwanted" }
    println("The worker's answers are right.")
}
