"""Hard forgetting: text is removed from every copy under the home, and kept from coming back."""
