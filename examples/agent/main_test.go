package main

func Example() {
	main()
	// Output:
	// The model is scripted.
	// find_order: the connection broke; backoff tries again
	// find_order: no order "1009"; the model tries again
	// find_order: found A-1009
	// paused at refund {OrderID:A-1009 Cents:4900}; approved: true
	// refund: paid 4900 cents
	// {Refunded:true Reply:It was lost, so we have refunded it.}
}
