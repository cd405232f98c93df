package main

func Example() {
	main()
	// Output:
	// The model is scripted.
	// bank: paid 16950 cents to Quillfern, but the answer is lost
	// bank: the key is known, so nothing more is paid
	// resumed: receipt R-1
	// bank: the key is known, so nothing more is paid
	// resumed: receipt R-1
	// payments made: 1
}
