package com.example.payments;

import java.math.BigDecimal;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;

import io.tensorflux.serving.TfConverter;

/** The application. */
@SpringBootApplication
public class PaymentsApplication {

	public static void main(String[] args) {
		SpringApplication.run(PaymentsApplication.class, args);
	}

	@Bean
	TfConverter<Payment.Money, BigDecimal> money() {
		return TfConverter.forInputs(Payment.Money.class, BigDecimal.class,
				money -> BigDecimal.valueOf(money.cents(), 2));
	}

}
