"""What the slide format needs: text measured and cut to fit, and a styled deck to put it on."""
